libsuite_la_SOURCES += %D%/buffers.c %D%/buffers.h %D%/escape.c %D%/escape.h %D%/file.c %D%/file.h \
	%D%/globs.c %D%/globs.h %D%/ini.c %D%/ini.h %D%/json.c %D%/json.h %D%/lines.c \
	%D%/lines.h %D%/memory.c %D%/memory.h %D%/pairing.c %D%/pairing.h \
	%D%/secret.c %D%/secret.h %D%/settings.c %D%/settings.h

# Only this file knows the configured folders.
noinst_LTLIBRARIES += libpaths.la
libpaths_la_SOURCES = %D%/paths.c %D%/paths.h
libpaths_la_CPPFLAGS = $(AM_CPPFLAGS) -DMB_BIN_DIR='"$(bindir)"' -DMB_DATA_DIR='"$(pkgdatadir)"' \
	-DMB_INCLUDE_DIR='"$(includedir)"' -DMB_PRIVATE_DIR='"$(pkglibdir)"' \
	-DMB_SOURCE_DIR='"$(abs_top_srcdir)"' -DMB_BUILD_DIR='"$(abs_top_builddir)"'
libsuite_la_LIBADD += libpaths.la
$(libpaths_la_OBJECTS): config.status

if HAVE_CHECK
check_PROGRAMS += %D%/buffers_test %D%/memory_test %D%/secret_test
TESTS += %D%/buffers_test %D%/memory_test %D%/secret_test
%C%_buffers_test_LDADD = $(SUITE_TEST_LIBS)
%C%_memory_test_LDADD = $(SUITE_TEST_LIBS)
%C%_secret_test_LDADD = $(SUITE_TEST_LIBS)
endif
