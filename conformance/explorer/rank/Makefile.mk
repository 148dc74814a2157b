libsuite_la_SOURCES += %D%/buffer.c %D%/buffer.h %D%/execute.c %D%/execute.h %D%/identify.c \
	%D%/identify.h
