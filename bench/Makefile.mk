libsuite_la_SOURCES += %D%/curve.c %D%/curve.h results/measure.c results/measure.h \
	results/rounds.c results/rounds.h

# The supervisor's side, the ranks' side, and then one file for each benchmark.
matchbench_SOURCES += cli/bench.c cli/bench_table.c cli/bench_table.h \
	%D%/plan.c %D%/plan.h %D%/registry.c %D%/run.c %D%/run.h %D%/runner.h %D%/tally.c \
	%D%/tally.h %D%/visit.c %D%/visit.h %D%/visit_job.c %D%/write_up.c
matchbench_SOURCES += %D%/bench.h %D%/block.c %D%/block.h %D%/conditions.c %D%/conditions.h \
	%D%/decoys.c %D%/decoys.h %D%/floor.c %D%/floor.h %D%/floor_path.c %D%/floor_path.h \
	%D%/flow.c %D%/flow.h %D%/pattern.c %D%/pattern.h %D%/timing.c %D%/traffic.c %D%/traffic.h
matchbench_SOURCES += %D%/benches/access.c %D%/benches/bandwidth.c %D%/benches/bibandwidth.c \
	%D%/benches/incast.c %D%/benches/iovec.c %D%/benches/latency.c %D%/benches/loggp.c \
	%D%/benches/match.c %D%/benches/pairs.c %D%/benches/probe.c %D%/benches/rate.c \
	%D%/benches/unexpected.c

# The arithmetic of scripts/compare-peers and scripts/check-agreement.
noinst_PROGRAMS += %D%/tools/standings %D%/tools/agreement
%C%_tools_standings_SOURCES = %D%/tools/standings.c %D%/tools/goals.c %D%/tools/goals.h
%C%_tools_standings_LDADD = libsuite.la libmatchbench.la
%C%_tools_agreement_LDADD = libsuite.la libmatchbench.la
EXTRA_DIST += %D%/plain/loop.c

if HAVE_CHECK
check_PROGRAMS += %D%/curve_test results/measure_test
%C%_curve_test_LDADD = $(SUITE_TEST_LIBS)
results_measure_test_LDADD = $(SUITE_TEST_LIBS)
TESTS += %D%/curve_test results/measure_test
endif

bench_tests = tests/bench.sh tests/bench-device.sh tests/bench-failures.sh tests/bench-killed.sh \
	tests/bench-pairs.sh tests/bench-standings.sh
TESTS += $(bench_tests)
EXTRA_DIST += $(bench_tests) tests/bench-common.sh tests/bench-faulty-mpi.c
