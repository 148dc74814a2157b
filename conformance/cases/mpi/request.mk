both_programs += %D%/request.c
mpi_site += \
	%D%/site/request/buffers.c \
	%D%/site/request/calls.c \
	%D%/site/request/calls.h \
	%D%/site/request/completion.c \
	%D%/site/request/data.c \
	%D%/site/request/generalized.c \
	%D%/site/request/large.c \
	%D%/site/request/matching.c \
	%D%/site/request/null.c \
	%D%/site/request/partitioned.c \
	%D%/site/request/sendrecv.c \
	%D%/site/request/transfer.c \
	%D%/site/request/faults/wrappers.c
