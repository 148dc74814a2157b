both_programs += %D%/window.c
mpi_site += %D%/site/window/access.c %D%/site/window/atomicity.c %D%/site/window/epoch.c \
	%D%/site/window/exclusion.c %D%/site/window/memory.c %D%/site/window/object.c \
	%D%/site/window/placement.c %D%/site/window/transfer.c %D%/site/window/transfer.h \
	%D%/site/window/transfer_cases.c %D%/site/window/window.c %D%/site/window/window.h \
	%D%/site/window/faults/wrappers.c
