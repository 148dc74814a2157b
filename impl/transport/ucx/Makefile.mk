if HAVE_UCX
module_LTLIBRARIES += mb_ucx.la
mb_ucx_la_SOURCES = %D%/ucx.h %D%/device.c %D%/open.c %D%/messages.c %D%/raw.h %D%/raw.c \
	%D%/rma.c
mb_ucx_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CFLAGS)
mb_ucx_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_ucx_la_LIBADD = libdevice.la $(MODULE_LIBS) $(UCX_LIBS)
endif
