both_programs += %D%/model/basic.c %D%/model/reduce.c
mpi_site += %D%/model/basic.h %D%/model/reduce.h %D%/site/basic.c %D%/site/basic.h

if HAVE_CHECK
check_PROGRAMS += %D%/model/reduce_test
TESTS += %D%/model/reduce_test
%C%_model_reduce_test_SOURCES = %D%/model/reduce_test.c %D%/model/basic.c %D%/model/reduce.c
%C%_model_reduce_test_LDADD = $(CHECK_LIBS)
endif
