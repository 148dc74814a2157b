both_programs += %D%/request.c
mpi_site += %D%/site/request/null.c %D%/site/request/faults/wrappers.c
