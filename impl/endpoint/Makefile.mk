libstack_la_SOURCES += %D%/check.c %D%/check.h %D%/endpoint.h %D%/wait.c %D%/open.c %D%/rma.c \
	%D%/post.c %D%/matcher_ops.c %D%/matcher_ops.h %D%/target.c %D%/target.h
