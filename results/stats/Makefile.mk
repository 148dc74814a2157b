libsuite_la_SOURCES += %D%/difference.c %D%/difference.h %D%/outlier.c %D%/outlier.h \
	%D%/stats.c %D%/stats.h

if HAVE_CHECK
check_PROGRAMS += %D%/outlier_test %D%/stats_test
TESTS += %D%/outlier_test %D%/stats_test
%C%_outlier_test_LDADD = $(SUITE_TEST_LIBS)
%C%_stats_test_LDADD = $(SUITE_TEST_LIBS)
endif
