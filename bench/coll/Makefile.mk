matchbench_SOURCES += %D%/coll.c %D%/overlap.c %D%/stage.c %D%/stage.h
