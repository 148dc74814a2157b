both_programs += %D%/coll.c %D%/model/basic.c %D%/model/reduce.c
mpi_site += %D%/model/basic.h %D%/model/reduce.h %D%/site/basic.c %D%/site/basic.h
mpi_site += %D%/site/coll/calls.c %D%/site/coll/comms.c %D%/site/coll/contents.c \
	%D%/site/coll/data.c %D%/site/coll/groups.c %D%/site/coll/part.c \
	%D%/site/coll/reductions.c %D%/site/coll/sides.c %D%/site/coll/sweep.c \
	%D%/site/coll/sweep.h %D%/site/coll/timing.c %D%/site/coll/trial.h %D%/site/coll/user_op.c \
	%D%/site/coll/faults/moves.c %D%/site/coll/faults/reductions.c

if HAVE_CHECK
check_PROGRAMS += %D%/model/reduce_test
TESTS += %D%/model/reduce_test
%C%_model_reduce_test_SOURCES = %D%/model/reduce_test.c %D%/model/basic.c %D%/model/reduce.c
%C%_model_reduce_test_LDADD = $(CHECK_LIBS)
endif
