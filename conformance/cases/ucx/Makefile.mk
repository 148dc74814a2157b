both_programs += %D%/rules.c

# The bodies need UCX's headers, and call it through the matcher, so no program is linked with it.
if HAVE_UCX
both_programs += %D%/cases.c %D%/declare.h
noinst_LTLIBRARIES += libucxcases.la
libsuite_la_LIBADD += libucxcases.la
libucxcases_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CFLAGS)
libucxcases_la_SOURCES = %D%/data.c %D%/data.h %D%/message.c %D%/message.h %D%/op.c %D%/op.h \
	%D%/pair.c %D%/pair.h %D%/region.c %D%/region.h %D%/faults.c \
	%D%/active_messages.c %D%/atomics.c %D%/datatypes.c %D%/endpoints.c %D%/requests.c \
	%D%/rma.c %D%/streams.c %D%/wakeup.c
endif

TESTS += tests/ucx-cases.sh tests/under-mpi.sh
EXTRA_DIST += tests/ucx-cases.sh tests/under-mpi.sh
