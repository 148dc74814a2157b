libsuite_la_SOURCES += %D%/application.c %D%/application.h %D%/blame.c %D%/board.c %D%/board.h \
	%D%/channel.c %D%/channel.h %D%/crew.c %D%/crew.h %D%/door.c %D%/door.h %D%/interrupt.c \
	%D%/job.c %D%/job.h %D%/keeper.c %D%/keeper.h %D%/launch.c %D%/launch.h %D%/machine.c \
	%D%/machine.h %D%/mpi_adapter.c %D%/mpi_library.c %D%/mpi_library.h %D%/muster.c \
	%D%/open_mpi.c %D%/open_mpi.h %D%/place.c %D%/place.h %D%/ports.c %D%/ports.h \
	%D%/process.c %D%/process.h %D%/protocol.h %D%/quote.c %D%/quote.h %D%/rank.c %D%/rank.h \
	%D%/record.c %D%/scheduler.c %D%/scheduler.h %D%/settings.c %D%/settings.h %D%/steer.c \
	%D%/steer.h %D%/sweep.c %D%/sweep.h %D%/system.c %D%/system.h %D%/tail.c %D%/tail.h \
	%D%/targets.c %D%/targets.h %D%/ticket.c %D%/traffic.c %D%/traffic.h %D%/warden.c \
	%D%/warden.h

if HAVE_CHECK
check_PROGRAMS += %D%/door_test %D%/job_test %D%/place_test %D%/quote_test
TESTS += %D%/door_test %D%/job_test %D%/place_test %D%/quote_test
%C%_door_test_LDADD = $(SUITE_TEST_LIBS)
%C%_job_test_LDADD = $(SUITE_TEST_LIBS)
%C%_place_test_LDADD = $(SUITE_TEST_LIBS)
%C%_quote_test_LDADD = $(SUITE_TEST_LIBS)
endif
