libutil_la_SOURCES += %D%/clock.h %D%/compiler.h %D%/copy.h %D%/cursor.c %D%/cursor.h \
	%D%/list.h %D%/pool.c %D%/pool.h %D%/random.h %D%/text.c %D%/text.h
