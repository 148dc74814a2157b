libmpi_abi_la_SOURCES += %D%/access.c %D%/accumulate.c %D%/active.c %D%/create.c %D%/dynamic.c \
	%D%/passive.c %D%/properties.c %D%/target.c %D%/window.h

check_PROGRAMS += impl/mpi/tests/windows
impl_mpi_tests_windows_CPPFLAGS = -I$(srcdir)/impl/mpi/include
impl_mpi_tests_windows_LDADD = libmpi_abi.la
