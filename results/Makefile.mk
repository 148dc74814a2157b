libsuite_la_SOURCES += %D%/figure.c %D%/figure.h %D%/unit.c %D%/unit.h %D%/file.c %D%/file.h %D%/log.c %D%/log.h %D%/ratio.c %D%/report.h \
	%D%/stats.c %D%/stats.h %D%/value.c %D%/value.h
