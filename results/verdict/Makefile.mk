libsuite_la_SOURCES += %D%/exit_status.c %D%/exit_status.h %D%/signature.c %D%/signature.h \
	%D%/verdict.c %D%/verdict.h
