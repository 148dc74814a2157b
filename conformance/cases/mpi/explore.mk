both_programs += %D%/explore.c
mpi_site += %D%/site/explore/interpret.c %D%/site/explore/interpret.h \
	%D%/site/explore/faults/wrappers.c

include conformance/generator/Makefile.mk
