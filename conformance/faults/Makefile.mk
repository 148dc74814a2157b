libsuite_la_SOURCES += %D%/delay.c %D%/fault.c %D%/fault.h %D%/hooks.c %D%/hooks.h %D%/layer.c
matchbench_SOURCES += %D%/accesses.c %D%/endings.c %D%/envelopes.c %D%/hunt.c %D%/hunt.h \
	%D%/matching.c %D%/payloads.c %D%/probes.c %D%/resources.c %D%/workers.c %D%/workers.h
