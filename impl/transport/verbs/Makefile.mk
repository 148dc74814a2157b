include impl/transport/common/Makefile.mk

if HAVE_VERBS
module_LTLIBRARIES += mb_verbs.la
mb_verbs_la_SOURCES = %D%/connect.c %D%/device.c %D%/link.c %D%/progress.c %D%/send.c %D%/verbs.h
mb_verbs_la_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
mb_verbs_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_verbs_la_LIBADD = liblinkcommon.la $(MODULE_LIBS) $(VERBS_LIBS) $(HWLOC_LIBS)
endif

EXTRA_DIST += tests/verbs.sh tests/verbs-guest.sh

# Certify the verbs link, and judge libfabric's verbs providers, on emulated Soft-RoCE.
.PHONY: check-verbs
check-verbs: all
	$(AM_TESTS_ENVIRONMENT) bash $(top_srcdir)/tests/verbs.sh

clean-local: clean-verbs-results
.PHONY: clean-verbs-results
clean-verbs-results:
	rm -rf verbs-results
