libsuite_la_SOURCES += %D%/anomaly.c %D%/anomaly.h %D%/compare.c %D%/compare.h \
	%D%/compare_cases.c %D%/compare_conditions.c %D%/compare_figures.c %D%/compare_parts.h \
	%D%/host_load.c %D%/host_load.h \
	%D%/pairs.c %D%/pairs.h %D%/significance.c %D%/significance.h

if HAVE_CHECK
check_PROGRAMS += %D%/anomaly_test
TESTS += %D%/anomaly_test
%C%_anomaly_test_LDADD = $(SUITE_TEST_LIBS)
endif
