libstack_la_SOURCES += %D%/copy.c %D%/link.h %D%/open.c %D%/progress.c %D%/ring.h %D%/segment.c \
	%D%/send.c %D%/shm.h
