# The host's devices, for the verbs, libfabric and UCX transports.
noinst_LTLIBRARIES += libdevice.la
libdevice_la_SOURCES = %D%/device.c %D%/device.h

# What the links for RDMA devices share.
noinst_LTLIBRARIES += liblinkcommon.la
liblinkcommon_la_SOURCES = %D%/fragments.c %D%/fragments.h %D%/lifeline.c %D%/lifeline.h \
	%D%/pins.c %D%/pins.h %D%/reads.c %D%/reads.h %D%/tokens.h
liblinkcommon_la_LIBADD = libtcplink.la

if HAVE_CHECK
check_PROGRAMS += %D%/common_test
TESTS += %D%/common_test
%C%_common_test_LDADD = liblinkcommon.la $(STACK_TEST_LIBS)
endif
