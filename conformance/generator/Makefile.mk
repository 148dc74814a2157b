both_programs += %D%/collectives.c %D%/comms.c %D%/datatypes.c %D%/lines.c %D%/messages.c \
	%D%/program.c %D%/reductions.c %D%/requests.c %D%/script.c %D%/task.h %D%/windows.c \
	%D%/writer.h
rank_only += %D%/rank/task.c
matchbench_SOURCES += %D%/runner/explore.c %D%/runner/job.c %D%/runner/job.h %D%/runner/print.c \
	%D%/runner/shrink.c
mpi_site += %D%/program.h %D%/script.h

TESTS += tests/generator.sh
EXTRA_DIST += tests/generator.sh
