libstack_la_SOURCES += %D%/backoff.c %D%/backoff.h %D%/check.c %D%/check.h %D%/endpoint.h \
	%D%/finish.c %D%/module.c %D%/module.h %D%/open.c %D%/rma.c %D%/settings.c %D%/setup.c \
	%D%/setup.h %D%/start.c %D%/status.c %D%/table.c %D%/table.h %D%/target.c %D%/target.h
