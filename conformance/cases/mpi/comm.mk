both_programs += %D%/comm.c
mpi_site += %D%/site/members.c %D%/site/members.h
mpi_site += %D%/site/comm/attributes.c %D%/site/comm/comm.h %D%/site/comm/constructors.c \
	%D%/site/comm/contexts.c %D%/site/comm/environment.c %D%/site/comm/errors.c \
	%D%/site/comm/groups.c %D%/site/comm/info.c %D%/site/comm/parents.c \
	%D%/site/comm/sessions.c %D%/site/comm/faults/wrappers.c
