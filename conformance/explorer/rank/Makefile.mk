libsuite_la_SOURCES += %D%/execute.c %D%/execute.h %D%/identify.c %D%/identify.h
rank_only += %D%/task.c
