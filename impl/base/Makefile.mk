libstack_la_SOURCES += %D%/backoff.c %D%/backoff.h %D%/module.c %D%/module.h %D%/settings.c \
	%D%/sized.c %D%/sized.h %D%/status.c
