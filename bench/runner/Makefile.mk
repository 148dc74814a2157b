matchbench_SOURCES += %D%/effort.c %D%/headline.c %D%/headline.h %D%/plan.c %D%/plan.h \
	%D%/rounds.c %D%/rounds.h %D%/site.c %D%/site.h %D%/state.h %D%/summary.c %D%/turn.c \
	%D%/turn.h %D%/turn_job.c
