matchbench_SOURCES += %D%/access.c %D%/bandwidth.c %D%/bibandwidth.c %D%/incast.c %D%/iovec.c \
	%D%/latency.c %D%/loggp.c %D%/match.c %D%/pairs.c %D%/probe.c %D%/rate.c %D%/unexpected.c
