include impl/transport/common/Makefile.mk

if HAVE_VERBS
module_LTLIBRARIES += mb_verbs.la
mb_verbs_la_SOURCES = %D%/connect.c %D%/device.c %D%/link.c %D%/progress.c %D%/send.c %D%/verbs.h
mb_verbs_la_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
mb_verbs_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_verbs_la_LIBADD = liblinkcommon.la $(MODULE_LIBS) $(VERBS_LIBS) $(HWLOC_LIBS)
endif
