# The library lives under a prefix of its own, so that it never shadows a system's MPI. The build
# tree has the same layout, in mpi/.
mpiprefix = $(pkglibdir)/mpi
mpilibdir = $(mpiprefix)/lib
mpitoolsdir = $(mpiprefix)/bin
mpiincludedir = $(mpiprefix)/include

mpilib_LTLIBRARIES = libmpi_abi.la
mpi_counted_sources = %D%/collectives/counted_collectives.c %D%/datatypes/counted_packing.c \
	%D%/datatypes/counted_types.c %D%/p2p/counted_p2p.c
libmpi_abi_la_SOURCES = %D%/absent.c %D%/collectives/across.c %D%/collectives/coll_buffers.c \
	%D%/collectives/collective.c %D%/collectives/collective.h %D%/collectives/neighbour.c \
	%D%/collectives/op.c %D%/collectives/op.h %D%/communicators/attribute.c \
	%D%/communicators/comm.c %D%/communicators/comm.h %D%/communicators/comm_create.c \
	%D%/communicators/comm_dup.c %D%/communicators/context.c %D%/communicators/group.c \
	%D%/communicators/intercomm.c %D%/counted.h %D%/datatypes/device.c %D%/datatypes/device.h \
	%D%/datatypes/external.c %D%/datatypes/fortran.c \
	%D%/datatypes/payload.c %D%/datatypes/predefined.c %D%/datatypes/type.c %D%/datatypes/type.h \
	%D%/datatypes/type_build.c %D%/environment/error.c %D%/environment/handler.c \
	%D%/environment/info.c %D%/environment/session.c %D%/environment/session.h \
	%D%/environment/startup.c %D%/extras.c %D%/extras.h %D%/library.h %D%/object.c %D%/object.h \
	%D%/p2p/buffer.c %D%/p2p/buffer.h %D%/p2p/complete.c %D%/p2p/generalised.c \
	%D%/p2p/partitioned.c %D%/p2p/probe.c %D%/p2p/request.c %D%/p2p/request.h %D%/p2p/status.c \
	%D%/p2p/transfer.c %D%/topologies/cart.c %D%/topologies/graph.c %D%/topologies/topology.c \
	%D%/topologies/topology.h $(mpi_counted_sources)
include %D%/windows/Makefile.mk
libmpi_abi_la_LIBADD = libmpilarge.la libutil.la libmatchbench.la
libmpi_abi_la_LDFLAGS = -version-info 1:0:0 -Wl,--version-script=$(srcdir)/%D%/libmpi_abi.map
noinst_LTLIBRARIES += libmpilarge.la
libmpilarge_la_SOURCES = $(mpi_counted_sources)
libmpilarge_la_CPPFLAGS = $(AM_CPPFLAGS) -DMB_MPI_LARGE

mpiinclude_HEADERS = %D%/include/mpi.h %D%/include/mpi_absent.h %D%/include/mpi_calls.h \
	%D%/include/mpi_constants.h %D%/include/mpi_counted.h %D%/include/mpi_declare.h
dist_mpitools_SCRIPTS = %D%/mpicc %D%/mpicxx %D%/mpiexec
EXTRA_DIST += %D%/libmpi_abi.map

ALL_LOCAL += mpi/stamp
CLEAN_FOLDERS += mpi
mpi/stamp: $(dist_mpitools_SCRIPTS)
	$(AM_V_GEN)rm -rf mpi && $(MKDIR_P) mpi/bin mpi/libexec && \
	cp $(srcdir)/%D%/mpicc $(srcdir)/%D%/mpicxx $(srcdir)/%D%/mpiexec mpi/bin/ && \
	$(LN_S) mpicxx mpi/bin/mpic++ && $(LN_S) mpiexec mpi/bin/mpirun && $(LN_S) ../.libs mpi/lib && \
	$(LN_S) '$(abs_srcdir)/%D%/include' mpi/include && \
	$(LN_S) ../../matchbench mpi/libexec/matchbench && touch $@

# The links are relative, so that an install can be moved.
INSTALL_HOOKS += install-mpi-links
UNINSTALL_HOOKS += uninstall-mpi-links
install-mpi-links:
	$(MKDIR_P) '$(DESTDIR)$(mpiprefix)/libexec' '$(DESTDIR)$(bindir)'
	ln -sfr '$(DESTDIR)$(bindir)/matchbench' '$(DESTDIR)$(mpiprefix)/libexec/matchbench'
	ln -sfr '$(DESTDIR)$(mpitoolsdir)/mpicc' '$(DESTDIR)$(bindir)/matchbench-mpicc'
	ln -sfr '$(DESTDIR)$(mpitoolsdir)/mpicxx' '$(DESTDIR)$(bindir)/matchbench-mpicxx'
	ln -sf mpicxx '$(DESTDIR)$(mpitoolsdir)/mpic++'
	ln -sf mpiexec '$(DESTDIR)$(mpitoolsdir)/mpirun'
uninstall-mpi-links:
	rm -f '$(DESTDIR)$(mpiprefix)/libexec/matchbench' '$(DESTDIR)$(bindir)/matchbench-mpicc' \
		'$(DESTDIR)$(bindir)/matchbench-mpicxx' '$(DESTDIR)$(mpitoolsdir)/mpic++' \
		'$(DESTDIR)$(mpitoolsdir)/mpirun'

check_PROGRAMS += %D%/tests/collectives %D%/tests/comms %D%/tests/ours %D%/tests/p2p \
	%D%/tests/sessions %D%/tests/topologies %D%/tests/types
%C%_tests_collectives_CPPFLAGS = -I$(srcdir)/%D%/include
%C%_tests_collectives_LDADD = libmpi_abi.la
%C%_tests_comms_CPPFLAGS = -I$(srcdir)/%D%/include
%C%_tests_comms_LDADD = libmpi_abi.la
%C%_tests_ours_CPPFLAGS = -I$(srcdir)/%D%/include
%C%_tests_ours_LDADD = libmpi_abi.la
%C%_tests_p2p_CPPFLAGS = -I$(srcdir)/%D%/include
%C%_tests_p2p_LDADD = libmpi_abi.la
%C%_tests_sessions_CPPFLAGS = -I$(srcdir)/%D%/include
%C%_tests_sessions_LDADD = libmpi_abi.la
%C%_tests_topologies_CPPFLAGS = -I$(srcdir)/%D%/include
%C%_tests_topologies_LDADD = libmpi_abi.la
%C%_tests_types_CPPFLAGS = -I$(srcdir)/%D%/include
%C%_tests_types_LDADD = libmpi_abi.la
TESTS += tests/mpi-abi.sh tests/mpi-cmake.sh tests/mpi-library.sh
EXTRA_DIST += %D%/tests/check.h tests/mpi-abi.sh tests/mpi-cmake.sh tests/mpi-library.sh
