libsuite_la_SOURCES += %D%/page.c %D%/page.h %D%/page_certificate.c %D%/page_glance.c \
	%D%/page_choice.c %D%/page_defects.c %D%/page_plots.c %D%/page_report.c %D%/page_rules.c
