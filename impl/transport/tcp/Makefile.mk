# The link itself is a library, because the fabric link uses it too.
noinst_LTLIBRARIES += libtcplink.la
libtcplink_la_SOURCES = %D%/address.c %D%/backlog.c %D%/connect.c %D%/failure.c %D%/link.c \
	%D%/link.h %D%/receive.c %D%/send.c %D%/tcp.h %D%/wire.c %D%/wire.h

module_LTLIBRARIES += mb_tcp.la
mb_tcp_la_SOURCES = %D%/module.c
mb_tcp_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_tcp_la_LIBADD = libtcplink.la $(MODULE_LIBS)
