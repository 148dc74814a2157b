libsuite_la_SOURCES += %D%/difference.c %D%/difference.h %D%/kernel_cause.c %D%/kernel_cause.h \
	%D%/outlier.c %D%/outlier.h %D%/series.c %D%/series.h %D%/states.c %D%/states.h \
	%D%/stats.c %D%/stats.h
EXTRA_DIST += %D%/simulation.h

if HAVE_CHECK
check_PROGRAMS += %D%/kernel_cause_test %D%/outlier_test %D%/series_test %D%/stats_test
TESTS += %D%/kernel_cause_test %D%/outlier_test %D%/series_test %D%/stats_test
%C%_kernel_cause_test_LDADD = $(SUITE_TEST_LIBS)
%C%_outlier_test_LDADD = $(SUITE_TEST_LIBS)
%C%_series_test_LDADD = $(SUITE_TEST_LIBS)
%C%_stats_test_LDADD = $(SUITE_TEST_LIBS)
endif
