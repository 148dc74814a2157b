matchbench_SOURCES += %D%/bare.h %D%/bare.c %D%/levels.c %D%/matching.c %D%/sending.c

if HAVE_LIBFABRIC
# libfabric loads any lib*-fi.so in FI_PROVIDER_PATH. -rpath makes libtool build one, uninstalled.
check_LTLIBRARIES += %D%/strict/libstrict-fi.la
%C%_strict_libstrict_fi_la_SOURCES = %D%/strict/strict.h %D%/strict/lies.c %D%/strict/memory.c \
	%D%/strict/provider.c %D%/strict/transfer.c
%C%_strict_libstrict_fi_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
%C%_strict_libstrict_fi_la_LDFLAGS = -module -avoid-version -rpath $(moduledir)
%C%_strict_libstrict_fi_la_LIBADD = $(LIBFABRIC_LIBS)

check_PROGRAMS += %D%/strict/violate
%C%_strict_violate_SOURCES = %D%/strict/violate.c
%C%_strict_violate_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
%C%_strict_violate_LDADD = libmatchbench.la $(LIBFABRIC_LIBS)

check_LTLIBRARIES += %D%/picky/libpicky-fi.la
%C%_picky_libpicky_fi_la_SOURCES = %D%/picky/provider.c
%C%_picky_libpicky_fi_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
%C%_picky_libpicky_fi_la_LDFLAGS = -module -avoid-version -rpath $(moduledir)
%C%_picky_libpicky_fi_la_LIBADD = $(LIBFABRIC_LIBS)
TESTS += tests/ofi-strict.sh tests/ofi-refusals.sh
endif

TESTS += tests/device-names.sh

EXTRA_DIST += tests/device-names.sh tests/ofi-refusals.sh tests/ofi-strict.sh
