libsuite_la_SOURCES += %D%/application.c %D%/application.h
