libsuite_la_SOURCES += %D%/fault.h %D%/fault.c %D%/hooks.h %D%/hooks.c %D%/layer.c %D%/delay.c
matchbench_SOURCES += %D%/accesses.c %D%/endings.c %D%/envelopes.c %D%/matching.c %D%/payloads.c \
	%D%/probes.c %D%/resources.c %D%/hunt.c %D%/hunt.h %D%/workers.c %D%/workers.h cli/selftest.c
TESTS += tests/selftest.sh
EXTRA_DIST += tests/selftest.sh
