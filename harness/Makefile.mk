libsuite_la_SOURCES += %D%/job.h %D%/place.h %D%/rank.h %D%/settings.c %D%/settings.h
