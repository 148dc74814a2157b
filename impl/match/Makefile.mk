libstack_la_SOURCES += %D%/index.c %D%/index.h %D%/match.c %D%/match.h
