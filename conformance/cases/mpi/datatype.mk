typemap_sources = %D%/model/typemap.c %D%/model/typemap_data.c %D%/model/typemap_random.c \
	%D%/model/typemap_stock.c %D%/model/typemap_text.c
both_programs += %D%/datatype.c $(typemap_sources)
mpi_site += %D%/model/typemap.h %D%/site/typemap.c %D%/site/typemap.h \
	%D%/site/datatype/bounds.c %D%/site/datatype/caching.c %D%/site/datatype/contents.c \
	%D%/site/datatype/counts.c %D%/site/datatype/objects.c %D%/site/datatype/pack.c \
	%D%/site/datatype/predefined.c %D%/site/datatype/samples.c %D%/site/datatype/shared.h \
	%D%/site/datatype/transfer.c %D%/site/datatype/faults/wrappers.c

if HAVE_CHECK
check_PROGRAMS += %D%/model/typemap_test
TESTS += %D%/model/typemap_test
%C%_model_typemap_test_SOURCES = %D%/model/typemap_test.c %D%/model/basic.c $(typemap_sources)
%C%_model_typemap_test_CPPFLAGS = $(AM_CPPFLAGS)
%C%_model_typemap_test_LDADD = $(SUITE_TEST_LIBS)
endif
