libsuite_la_SOURCES += %D%/curve.c %D%/curve.h
matchbench_SOURCES += %D%/bench.h %D%/block.c %D%/block.h %D%/conditions.c %D%/conditions.h \
	%D%/decoys.c %D%/decoys.h %D%/floor.c %D%/floor.h %D%/floor_path.c %D%/floor_path.h \
	%D%/flow.c %D%/flow.h %D%/pattern.c %D%/pattern.h %D%/plan.c %D%/plan.h %D%/registry.c \
	%D%/run.c %D%/run.h %D%/runner.h %D%/tally.c %D%/tally.h %D%/timing.c %D%/traffic.c \
	%D%/traffic.h %D%/visit.c %D%/visit.h %D%/visit_job.c %D%/write_up.c

if HAVE_CHECK
check_PROGRAMS += %D%/curve_test
TESTS += %D%/curve_test
%C%_curve_test_LDADD = $(SUITE_TEST_LIBS)
endif
