libsuite_la_SOURCES += %D%/cache.c %D%/cache.h %D%/compile.c %D%/find.c %D%/find.h \
	%D%/open_mpi.c %D%/open_mpi.h
