libsuite_la_SOURCES += %D%/tuning.c %D%/tuning.h
