matchbench_SOURCES += %D%/rma.c
