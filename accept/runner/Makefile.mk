matchbench_SOURCES += %D%/pool.c %D%/runner.h %D%/survey.c %D%/trial.c
