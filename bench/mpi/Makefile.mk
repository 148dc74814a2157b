both_programs += %D%/benches.c %D%/load.c %D%/load.h %D%/run.c %D%/run.h

# Each C file here is built alone, at run time, by the mpicc of a library that it measures.
mpi_site += %D%/site/coll.c %D%/site/datatype.c %D%/site/flow.c %D%/site/halo.c \
	%D%/site/optional.h %D%/site/requests.c %D%/site/rma.c %D%/site/site.h %D%/site/trial.h \
	bench/rank/block_calls.h bench/rank/flow_state.h impl/util/clock.h
