libsuite_la_SOURCES += %D%/application.c %D%/application.h \
	%D%/blame.c %D%/board.c %D%/board.h \
	%D%/channel.c %D%/channel.h %D%/crew.c %D%/crew.h %D%/door.c \
	%D%/door.h %D%/interrupt.c %D%/job.c %D%/job.h %D%/keeper.c %D%/keeper.h %D%/launch.c \
	%D%/launch.h %D%/machine.c %D%/machine.h %D%/mpi_adapter.c %D%/mpi_library.c \
	%D%/mpi_library.h %D%/muster.c %D%/place.c %D%/place.h %D%/ports.c %D%/ports.h \
	%D%/process.c %D%/process.h %D%/tail.c %D%/tail.h \
	%D%/protocol.h %D%/quote.c %D%/quote.h %D%/rank.c %D%/rank.h %D%/record.c %D%/settings.c \
	%D%/settings.h %D%/sweep.c %D%/sweep.h %D%/system.c %D%/system.h %D%/targets.c \
	%D%/targets.h %D%/ticket.c %D%/traffic.c %D%/traffic.h %D%/warden.c %D%/warden.h \
	%D%/open_mpi.c %D%/open_mpi.h %D%/scheduler.c %D%/scheduler.h %D%/steer.c %D%/steer.h
libutil_la_SOURCES += impl/util/netdev.c impl/util/netdev.h

# Only this file knows the configured folders.
noinst_LTLIBRARIES += libpaths.la
libpaths_la_SOURCES = %D%/paths.c %D%/paths.h
libpaths_la_CPPFLAGS = $(AM_CPPFLAGS) -DMB_BIN_DIR='"$(bindir)"' -DMB_DATA_DIR='"$(pkgdatadir)"' \
	-DMB_INCLUDE_DIR='"$(includedir)"' -DMB_PRIVATE_DIR='"$(pkglibdir)"' \
	-DMB_SOURCE_DIR='"$(abs_top_srcdir)"' -DMB_BUILD_DIR='"$(abs_top_builddir)"'
libsuite_la_LIBADD += libpaths.la
$(libpaths_la_OBJECTS): config.status

if HAVE_CHECK
HARNESS_UNIT_TESTS = %D%/door_test %D%/job_test %D%/quote_test
check_PROGRAMS += $(HARNESS_UNIT_TESTS)
TESTS += $(HARNESS_UNIT_TESTS)
%C%_door_test_SOURCES = %D%/door_test.c
%C%_door_test_LDADD = $(SUITE_TEST_LIBS)
%C%_job_test_SOURCES = %D%/job_test.c
%C%_job_test_LDADD = $(SUITE_TEST_LIBS)
%C%_quote_test_SOURCES = %D%/quote_test.c
%C%_quote_test_LDADD = $(SUITE_TEST_LIBS)
endif

HARNESS_SHELL_TESTS = tests/allocation.sh tests/cramped-mounts.sh tests/device.sh \
	tests/device-mpi.sh tests/hosts.sh tests/kills.sh tests/restricted-host.sh tests/run.sh tests/slurm.sh
TESTS += $(HARNESS_SHELL_TESTS)
EXTRA_DIST += $(HARNESS_SHELL_TESTS)
check_PROGRAMS += tests/application
tests_application_SOURCES = tests/application.c
tests_application_LDADD = libmatchbench.la
