libsuite_la_SOURCES += %D%/crash.c %D%/crash.h %D%/monitor.c %D%/monitor.h %D%/rank.c \
	%D%/shm_barrier.c %D%/shm_barrier.h %D%/steer.c %D%/steer.h
