include impl/transport/rdma_common/Makefile.mk

if HAVE_VERBS
module_LTLIBRARIES += mb_verbs.la
mb_verbs_la_SOURCES = %D%/connect.c %D%/device.c %D%/handshake.c %D%/link.c %D%/progress.c \
	%D%/send.c %D%/verbs.h
mb_verbs_la_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
mb_verbs_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_verbs_la_LIBADD = libdevice.la liblinkcommon.la $(MODULE_LIBS) $(VERBS_LIBS)

if HAVE_CHECK
check_PROGRAMS += %D%/handshake_test %D%/infiniband_test
TESTS += %D%/handshake_test %D%/infiniband_test
%C%_handshake_test_SOURCES = %D%/handshake_test.c %D%/handshake.c
%C%_handshake_test_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
%C%_handshake_test_LDADD = liblinkcommon.la $(STACK_TEST_LIBS)
%C%_infiniband_test_SOURCES = %D%/infiniband_test.c %D%/connect.c %D%/device.c
%C%_infiniband_test_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
%C%_infiniband_test_LDADD = libdevice.la liblinkcommon.la $(STACK_TEST_LIBS)
endif
endif

check_PROGRAMS += %D%/first_use_test
%C%_first_use_test_LDADD = libmatchbench.la

EXTRA_DIST += tests/verbs.sh tests/verbs-guest.sh

# Certify the verbs link, and judge libfabric's verbs providers, on emulated Soft-RoCE.
.PHONY: check-verbs
check-verbs: all impl/mpi/tests/windows$(EXEEXT) %D%/first_use_test$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) bash $(top_srcdir)/tests/verbs.sh

clean-local: clean-verbs-results
.PHONY: clean-verbs-results
clean-verbs-results:
	rm -rf verbs-results
