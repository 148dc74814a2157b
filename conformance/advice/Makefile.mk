matchbench_SOURCES += %D%/remedy.c %D%/remedy.h %D%/search.c %D%/search.h
