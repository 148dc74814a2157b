libsuite_la_SOURCES += %D%/curve.c %D%/curve.h
matchbench_SOURCES += %D%/plan.c %D%/plan.h %D%/rounds.c %D%/rounds.h %D%/samples.c %D%/samples.h \
	%D%/state.h %D%/summary.c %D%/turn.c %D%/turn.h %D%/turn_job.c

if HAVE_CHECK
check_PROGRAMS += %D%/curve_test
TESTS += %D%/curve_test
%C%_curve_test_LDADD = $(SUITE_TEST_LIBS)
endif
