matchbench_SOURCES += %D%/against.c %D%/against.h %D%/effort.c %D%/headline.c %D%/headline.h \
	%D%/plan.c %D%/plan.h %D%/rounds.c %D%/rounds.h %D%/site.c %D%/site.h %D%/state.h \
	%D%/summary.c %D%/targets.c %D%/turn.c %D%/turn.h %D%/turn_job.c

if HAVE_CHECK
check_PROGRAMS += %D%/against_test %D%/effort_test
TESTS += %D%/against_test %D%/effort_test
%C%_against_test_SOURCES = %D%/against_test.c %D%/against.c %D%/targets.c
%C%_against_test_LDADD = $(SUITE_TEST_LIBS)
%C%_effort_test_SOURCES = %D%/effort_test.c %D%/against.c %D%/effort.c %D%/targets.c
%C%_effort_test_LDADD = $(SUITE_TEST_LIBS)
endif
