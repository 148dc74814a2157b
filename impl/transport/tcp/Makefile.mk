# The link itself is a library, because the RDMA links use it too.
noinst_LTLIBRARIES += libtcplink.la
libtcplink_la_SOURCES = %D%/address.c %D%/backlog.c %D%/connect.c %D%/failure.c %D%/link.c \
	%D%/link.h %D%/receive.c %D%/send.c %D%/tcp.h %D%/wire.c %D%/wire.h

module_LTLIBRARIES += mb_tcp.la
mb_tcp_la_SOURCES = %D%/module.c
mb_tcp_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_tcp_la_LIBADD = libtcplink.la $(MODULE_LIBS)

if HAVE_CHECK
check_PROGRAMS += %D%/wire_test %D%/link_test %D%/silence_test
TESTS += %D%/wire_test %D%/link_test %D%/silence_test
%C%_wire_test_LDADD = libtcplink.la $(STACK_TEST_LIBS)
%C%_link_test_SOURCES = %D%/link_test.c %D%/rig_fixture.c %D%/rig_fixture.h
%C%_link_test_LDADD = libtcplink.la $(STACK_TEST_LIBS)
%C%_silence_test_SOURCES = %D%/silence_test.c %D%/rig_fixture.c %D%/rig_fixture.h
%C%_silence_test_LDADD = libtcplink.la $(STACK_TEST_LIBS)
endif

TESTS += tests/tcp-interface.sh
EXTRA_DIST += tests/tcp-interface.sh
