libsuite_la_SOURCES += %D%/failure.c %D%/failure.h %D%/job.c %D%/job.h %D%/reproducer.c \
	%D%/reproducer.h %D%/shrink.c %D%/shrink.h
matchbench_SOURCES += %D%/explore.c
