module_LTLIBRARIES += mb_template.la
mb_template_la_SOURCES = %D%/template.c
mb_template_la_LDFLAGS = $(MODULE_LDFLAGS)
mb_template_la_LIBADD = libmatchbench.la
dist_pkgdata_DATA += %D%/template.c

