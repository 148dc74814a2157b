if HAVE_LIBFABRIC
module_LTLIBRARIES += mb_fabric.la
mb_fabric_la_SOURCES = %D%/fabric.h %D%/failure.c %D%/link.c %D%/progress.c %D%/send.c
mb_fabric_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
mb_fabric_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_fabric_la_LIBADD = libofiport.la liblinkcommon.la $(MODULE_LIBS) $(LIBFABRIC_LIBS)
endif
