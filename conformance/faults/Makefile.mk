libsuite_la_SOURCES += %D%/delay.c %D%/fault.c %D%/fault.h %D%/hooks.c %D%/hooks.h %D%/layer.c
both_programs += %D%/accesses.c %D%/coll.c %D%/endings.c %D%/envelopes.c %D%/gpu.c \
	%D%/matching.c %D%/offload.c %D%/payloads.c %D%/probes.c %D%/resources.c
