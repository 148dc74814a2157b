both_programs += %D%/bandwidth.c %D%/bibandwidth.c %D%/coll.c %D%/coll_fixture.c \
	%D%/coll_fixture.h %D%/incast.c %D%/iovec.c %D%/latency.c %D%/loggp.c %D%/match.c \
	%D%/overlap.c %D%/pairs.c %D%/probe.c %D%/rate.c %D%/rma.c %D%/startup.c \
	%D%/unexpected.c
