AC_PREREQ([2.69])
AC_INIT([matchbench], [1.0.0])
AC_CONFIG_SRCDIR([impl/include/matchbench.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_LN_S
LT_INIT([disable-static dlopen])
PKG_PROG_PKG_CONFIG
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([sqrt], [m])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR], [-Werror])])

MB_LIBRARY([hwloc], [HWLOC], [hwloc], [hwloc.h], [-lhwloc], [hwloc_topology_init],
           [], [2.0], [HWLOC_API_VERSION >= 0x20000])
MB_LIBRARY([jansson], [JANSSON], [jansson], [jansson.h], [-ljansson], [json_object],
           [], [2.12], [JANSSON_VERSION_HEX >= 0x20c00])

AC_MSG_CHECKING([for libjansson.a])
JANSSON_ARCHIVE=`echo "$JANSSON_LIBS" | sed -e 's/-ljansson/-l:libjansson.a/' -e 's/-Wl,-rpath,[[^ ]]*//'`
mb_saved_libs=$LIBS LIBS="$JANSSON_ARCHIVE $LIBS"
AC_LINK_IFELSE([AC_LANG_CALL([], [json_loads])], [have_archive=yes], [have_archive=no])
LIBS=$mb_saved_libs
dnl The system's archive is no substitute for that of a Jansson in another folder.
mb_libdir=`echo "$JANSSON_LIBS" | sed -n 's/^-L\([[^ ]]*\).*/\1/p'`
AS_IF([test -n "$mb_libdir" && test ! -f "$mb_libdir/libjansson.a"], [have_archive=no])
AC_MSG_RESULT([$have_archive])
AC_SUBST([JANSSON_ARCHIVE])
AS_IF([test $have_archive = yes],
  [AC_DEFINE([HAVE_JANSSON_ARCHIVE], [1], [Jansson can be linked into the rank program.])])
AM_CONDITIONAL([HAVE_JANSSON_ARCHIVE], [test $have_archive = yes])

MB_LIBRARY([libfabric], [LIBFABRIC], [libfabric], [rdma/fabric.h], [-lfabric], [fi_getinfo],
           [the ofi and fabric targets], [1.9], [FI_MAJOR_VERSION > 1 || FI_MINOR_VERSION >= 9])
MB_LIBRARY([verbs], [VERBS], [libibverbs], [infiniband/verbs.h], [-libverbs], [ibv_open_device],
           [the verbs target])
MB_LIBRARY([ucx], [UCX], [ucx], [ucp/api/ucp.h], [-lucp -lucs], [ucp_tag_send_nbx],
           [the ucx target], [1.11], [UCP_API_MAJOR > 1 || UCP_API_MINOR >= 11])
MB_LIBRARY([pmix], [PMIX], [pmix], [pmix.h], [-lpmix], [PMIx_Init],
           [starting applications with srun or mpirun])
MB_LIBRARY([libelf], [LIBELF], [libelf], [gelf.h], [-lelf], [gelf_getsym],
           [reading which MPI calls an application makes])
MB_LIBRARY([libdw], [LIBDW], [libdw], [elfutils/libdwfl.h], [-ldw], [dwfl_getthread_frames],
           [the stack of each rank after a crash or hang])
AS_IF([test $have_libelf = yes], [AC_DEFINE([HAVE_LIBELF], [1], [libelf's headers are here.])])
AS_IF([test $have_libdw = yes], [AC_DEFINE([HAVE_LIBDW], [1], [libdw's headers are here.])])
dnl Both are loaded when wanted, so the program takes only their run paths.
AC_SUBST([ELFUTILS_RUN_PATH], [`echo $LIBELF_LIBS $LIBDW_LIBS | tr ' ' '\n' | grep -e -rpath, | xargs`])
MB_LIBRARY([check], [CHECK], [check], [check.h], [-lcheck], [suite_create], [the unit tests])

AC_MSG_CHECKING([for gnuplot 5.2 or later])
AS_IF([gnuplot -d -e 'if (GPVAL_VERSION < 5.2) exit error "too old"' </dev/null >/dev/null 2>&1],
      [have_gnuplot=yes], [have_gnuplot=no])
AC_MSG_RESULT([$have_gnuplot])
AS_IF([test $have_gnuplot = yes], [mb_found="$mb_found gnuplot"], [mb_missing="$mb_missing
    no gnuplot 5.2 or later: drawing the plots (their data and scripts are still written)"])

AC_CONFIG_FILES([Makefile matchbench.pc])
AC_OUTPUT

AS_ECHO(["
matchbench $PACKAGE_VERSION
  found:   $mb_found
  left out:${mb_missing:- nothing}
  MPI libraries are found at run time: see 'matchbench info'."])
