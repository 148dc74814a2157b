if HAVE_LIBFABRIC
# What the ofi matcher and the fabric link share.
noinst_LTLIBRARIES += libofiport.la
libofiport_la_SOURCES = %reldir%/device.h %reldir%/device.c %reldir%/port.h %reldir%/port.c \
	%reldir%/select.c
libofiport_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
libofiport_la_LIBADD = libdevice.la $(LIBFABRIC_LIBS)

module_LTLIBRARIES += mb_ofi.la
mb_ofi_la_SOURCES = %reldir%/ofi.h %reldir%/ofi.c %reldir%/coll.h %reldir%/coll_group.c \
	%reldir%/coll_native.c %reldir%/coll_trigger.c %reldir%/direct.h %reldir%/direct.c \
	%reldir%/hmem.c %reldir%/layout.h %reldir%/layout.c \
	%reldir%/negotiate.c %reldir%/peek.c %reldir%/progress.c %reldir%/raw.h %reldir%/raw.c \
	%reldir%/request.c %reldir%/rma.c %reldir%/tagged.c
mb_ofi_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
mb_ofi_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_ofi_la_LIBADD = libofiport.la $(MODULE_LIBS) $(LIBFABRIC_LIBS)
endif

if HAVE_CHECK
check_PROGRAMS += %reldir%/layout_test
TESTS += %reldir%/layout_test
%canon_reldir%_layout_test_SOURCES = %reldir%/layout_test.c %reldir%/layout.c
%canon_reldir%_layout_test_LDADD = $(CHECK_LIBS)
endif
