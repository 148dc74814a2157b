matchbench_SOURCES += %D%/bare.c %D%/bare.h %D%/levels.c %D%/matching.c %D%/sending.c
