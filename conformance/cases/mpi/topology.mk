both_programs += %D%/topology.c
mpi_site += %D%/site/topology/dims.c %D%/site/topology/exchange.c %D%/site/topology/exchange.h \
	%D%/site/topology/graphs.c %D%/site/topology/grids.c %D%/site/topology/neighbours.c \
	%D%/site/topology/topology.h %D%/site/topology/faults/wrappers.c
