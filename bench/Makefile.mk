matchbench_SOURCES += %D%/bench.h %D%/registry.c
