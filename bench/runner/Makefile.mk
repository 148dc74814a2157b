matchbench_SOURCES += %D%/plan.c %D%/plan.h %D%/rounds.c %D%/rounds.h %D%/state.h \
	%D%/summary.c %D%/turn.c %D%/turn.h %D%/turn_job.c
matchbench_SOURCES += %D%/site.c %D%/site.h
