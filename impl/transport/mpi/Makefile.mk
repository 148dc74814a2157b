# Compiled at run time, by the mpicc of each library under test.
mpiadapterdir = $(pkgdatadir)/mpi-adapter
dist_mpiadapter_DATA = %D%/adapter.h %D%/coll.c %D%/lists.c %D%/open.c %D%/messages.c \
	%D%/path.c
