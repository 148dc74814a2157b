both_programs += %D%/bench.h %D%/registry.c
