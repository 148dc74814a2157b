# The planner, the judge and their records, which start no job.
libsuite_la_SOURCES += %D%/blame.c %D%/blame.h %D%/cluster.c %D%/cluster.h %D%/course.c \
	%D%/course.h %D%/grade.c %D%/hostlist.c %D%/hostlist.h %D%/judge.c %D%/judge.h \
	%D%/judge_adapter.c %D%/judge_facts.c %D%/planner.c %D%/planner.h %D%/topology.c

if HAVE_CHECK
check_PROGRAMS += %D%/hostlist_test %D%/simulation_test
TESTS += %D%/hostlist_test %D%/simulation_test
%C%_hostlist_test_LDADD = $(SUITE_TEST_LIBS)
%C%_simulation_test_LDADD = $(SUITE_TEST_LIBS)
endif
