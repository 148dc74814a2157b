libsuite_la_SOURCES += %D%/agents.c %D%/agents.h \
	%D%/blame.c %D%/discover.c %D%/discover.h %D%/interrupt.c %D%/job.c \
	%D%/launch.c %D%/launch.h %D%/launcher_guard.c %D%/launcher_guard.h %D%/loop.c \
	%D%/output_tail.c %D%/output_tail.h %D%/quote.c %D%/quote.h %D%/scheduler.c \
	%D%/scheduler.h %D%/startup.c %D%/state.h %D%/target_record.c %D%/traffic_check.c \
	%D%/traffic_check.h

if HAVE_CHECK
check_PROGRAMS += %D%/job_test %D%/quote_test
TESTS += %D%/job_test %D%/quote_test
%C%_job_test_LDADD = $(SUITE_TEST_LIBS)
%C%_quote_test_LDADD = $(SUITE_TEST_LIBS)
endif
