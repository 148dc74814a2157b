libsuite_la_SOURCES += %D%/budget.c %D%/case_result.c %D%/certify.c %D%/certify.h %D%/evidence.c \
	%D%/jobs.c %D%/memory.c %D%/resume.c %D%/site_cases.c %D%/state.h %D%/supervisor_case.h
matchbench_SOURCES += %D%/selftest.c %D%/selftest.h %D%/workers.c %D%/workers.h
matchbench_SOURCES += %D%/algorithms.c
matchbench_SOURCES += %D%/reproduce.c %D%/reproduce.h %D%/reproduce_run.c %D%/reproduce_state.h \
	%D%/reproduce_write.c
