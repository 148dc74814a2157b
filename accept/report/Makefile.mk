libsuite_la_SOURCES += %D%/junit.c %D%/page.c %D%/report.c %D%/report.h
