libsuite_la_SOURCES += %D%/buffers.c %D%/buffers.h %D%/serial.c %D%/serial.h
both_programs += %D%/fixture.c %D%/fixture.h %D%/progress.c %D%/results.c %D%/rules.c \
	%D%/timing.c %D%/triggers.c

if HAVE_CHECK
check_PROGRAMS += %D%/engine_test %D%/schedule_test
TESTS += %D%/engine_test %D%/schedule_test
%C%_engine_test_LDADD = $(SUITE_LIBS) $(STACK_TEST_LIBS)
%C%_engine_test_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=reallocarray
%C%_schedule_test_LDADD = $(SUITE_LIBS) $(STACK_TEST_LIBS)
endif
