# MB_LIBRARY(NAME, VAR, PKG-CONFIG-NAME, HEADER, LIBS, FUNCTION, WHAT-NEEDS-IT, VERSION, CONDITION)
# Looks for a library, under --with-NAME=PREFIX if that is given. Sets VAR_CFLAGS, VAR_LIBS and
# the conditional HAVE_VAR. With no WHAT-NEEDS-IT, the library is required. A library outside the
# system's folders gets a run path, so that it is found again at run time. One whose header
# does not meet CONDITION is older than VERSION, and counts as absent.
AC_DEFUN([MB_LIBRARY], [
mb_wanted="$1[]m4_ifnblank([$8], [ $8 or later])"
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=PREFIX], [use the $1 installed under PREFIX])],
            [], [with_$1=check])
AC_MSG_CHECKING([for $mb_wanted])
have_$1=no
AS_IF([test "x$with_$1" != xno], [
  AS_CASE([$with_$1], [yes|check], [
    AS_IF([test -n "$PKG_CONFIG" && $PKG_CONFIG --exists $3],
          [$2_CFLAGS=`$PKG_CONFIG --cflags $3 | sed -e 's/^-I/-isystem /' -e 's/ -I/ -isystem /g'`
           $2_LIBS=`$PKG_CONFIG --libs $3`],
          [$2_LIBS="$5"])
  ], [
    $2_CFLAGS="-isystem $with_$1/include"
    mb_libdir=$with_$1/lib
    AS_IF([test -d "$with_$1/lib64"], [mb_libdir=$with_$1/lib64])
    $2_LIBS="-L$mb_libdir -Wl,-rpath,$mb_libdir $5"
    dnl With a sysroot, the linker does not follow the run path of a library that it links to.
    LDFLAGS="$LDFLAGS -Wl,-rpath-link,$mb_libdir"
  ])
  mb_saved_cppflags=$CPPFLAGS mb_saved_libs=$LIBS
  CPPFLAGS="$CPPFLAGS $$2_CFLAGS" LIBS="$$2_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$4>
                                    _Static_assert(]m4_default([$9], [1])[, "too old");]],
                                  [[void *volatile f = (void *)$6; return !f;]])], [have_$1=yes])
  CPPFLAGS=$mb_saved_cppflags LIBS=$mb_saved_libs
])
AC_MSG_RESULT([$have_$1])
AS_IF([test $have_$1 = yes], [mb_found="$mb_found $1"], [
  $2_CFLAGS= $2_LIBS=
  m4_ifblank([$7],
    [AC_MSG_ERROR([$mb_wanted is required: install its development package, or give --with-$1=PREFIX])],
    [AS_CASE([$with_$1], [no|check], [], [AC_MSG_ERROR([--with-$1=$with_$1: no usable $mb_wanted found])])
     mb_missing="$mb_missing
    no $mb_wanted: $7"])
])
AC_SUBST([$2_CFLAGS])
AC_SUBST([$2_LIBS])
AM_CONDITIONAL([HAVE_$2], [test $have_$1 = yes])
])
