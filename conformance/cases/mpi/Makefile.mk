# mpi_site lists what each library's mpicc builds at run time, with the headers that it includes.
mpicasesdir = $(pkgdatadir)/mpi-cases
nobase_dist_mpicases_DATA = $(mpi_site)
mpi_site = conformance/rank/case.h conformance/rule.h support/buffers.h \
	%D%/site/faults.h %D%/site/functions.def %D%/site/library.h %D%/site/site.c %D%/site/site.h
both_programs += %D%/declare.h %D%/tuning.c
mpi_site += %D%/site/tuning/variables.c

include conformance/cases/mpi/coll.mk
include conformance/cases/mpi/comm.mk
include conformance/cases/mpi/datatype.mk
include conformance/cases/mpi/explore.mk
include conformance/cases/mpi/request.mk
include conformance/cases/mpi/thread.mk
include conformance/cases/mpi/topology.mk
include conformance/cases/mpi/window.mk
