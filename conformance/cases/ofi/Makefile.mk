both_programs += %D%/levels.c %D%/matching.c %D%/raw_ops.c %D%/raw_ops.h %D%/sending.c
