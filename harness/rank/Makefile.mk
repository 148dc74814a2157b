libsuite_la_SOURCES += %D%/crash.c %D%/crash.h
