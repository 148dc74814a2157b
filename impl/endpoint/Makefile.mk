libstack_la_SOURCES += %D%/check.c %D%/check.h %D%/endpoint.h %D%/finish.c %D%/open.c %D%/rma.c \
	%D%/start.c %D%/table.c %D%/table.h %D%/target.c %D%/target.h
