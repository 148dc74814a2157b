libsuite_la_SOURCES += %D%/job.h %D%/rank.h %D%/settings.c %D%/settings.h
