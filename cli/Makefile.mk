matchbench_SOURCES += %D%/command.h
