libsuite_la_SOURCES += %D%/job.h %D%/machine.h %D%/quote.c %D%/quote.h %D%/rank.h

# Only this file knows the configured folders.
noinst_LTLIBRARIES += libpaths.la
libpaths_la_SOURCES = %D%/paths.c %D%/paths.h
libpaths_la_CPPFLAGS = $(AM_CPPFLAGS) -DMB_BIN_DIR='"$(bindir)"' -DMB_DATA_DIR='"$(pkgdatadir)"' \
	-DMB_INCLUDE_DIR='"$(includedir)"' -DMB_PRIVATE_DIR='"$(pkglibdir)"' \
	-DMB_SOURCE_DIR='"$(abs_top_srcdir)"' -DMB_BUILD_DIR='"$(abs_top_builddir)"'
libsuite_la_LIBADD += libpaths.la
$(libpaths_la_OBJECTS): config.status
