matchbench_SOURCES += %D%/bench.h %D%/run.h
