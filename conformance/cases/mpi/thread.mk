both_programs += %D%/thread.c
mpi_site += \
	%D%/site/thread/cancel.c \
	%D%/site/thread/messages.c \
	%D%/site/thread/objects.c \
	%D%/site/thread/team.c \
	%D%/site/thread/team.h \
	%D%/site/thread/waits.c \
	%D%/site/thread/windows.c \
	%D%/site/thread/faults/wrappers.c
