if HAVE_LIBFABRIC
# What the ofi matcher and the fabric link share.
noinst_LTLIBRARIES += libofiport.la
libofiport_la_SOURCES = %reldir%/port.h %reldir%/port.c %reldir%/select.c
libofiport_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
libofiport_la_LIBADD = $(LIBFABRIC_LIBS)
endif
