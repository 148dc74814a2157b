matchbench_SOURCES += %D%/command.h %D%/main.c %D%/options.c %D%/options.h %D%/shared.h \
	%D%/terminal.c %D%/terminal.h
