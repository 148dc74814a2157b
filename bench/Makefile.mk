# What both the supervisor and the ranks have.
libsuite_la_SOURCES += %D%/curve.c %D%/curve.h
both_programs += %D%/bench.h %D%/plan.c %D%/registry.c

if HAVE_CHECK
check_PROGRAMS += %D%/curve_test
TESTS += %D%/curve_test
%C%_curve_test_LDADD = $(SUITE_TEST_LIBS)
endif
