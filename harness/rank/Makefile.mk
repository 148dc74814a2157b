libsuite_la_SOURCES += %D%/agent.c \
	%D%/crash.c %D%/crash.h %D%/gpu.c %D%/gpu.h %D%/inquiry.c %D%/inquiry.h %D%/monitor.c \
	%D%/monitor.h %D%/rank.c %D%/shm_barrier.c %D%/shm_barrier.h %D%/stack.c \
	%D%/stack.h %D%/steer.c %D%/steer.h
rank_only += %D%/connect.c %D%/traffic.c %D%/traffic.h
