libstack_la_SOURCES += %D%/exchange.c %D%/local.h %D%/pmix.h %D%/runtime.c %D%/runtime.h \
	%D%/setup.c %D%/setup.h

if HAVE_PMIX
module_LTLIBRARIES += mb_pmix.la
mb_pmix_la_SOURCES = %D%/pmix.c %D%/pmix.h
mb_pmix_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
mb_pmix_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_pmix_la_LIBADD = $(MODULE_LIBS) $(PMIX_LIBS)
endif
