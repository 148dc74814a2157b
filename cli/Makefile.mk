matchbench_SOURCES += %D%/command.h %D%/info.c %D%/main.c %D%/options.c %D%/options.h %D%/rank.c \
	%D%/run.c %D%/shared.c %D%/shared.h %D%/terminal.c %D%/terminal.h
