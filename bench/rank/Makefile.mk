both_programs += %D%/block.c %D%/block.h %D%/block_calls.h \
	%D%/block_memory.c %D%/conditions.c \
	%D%/conditions.h \
	%D%/copy_floor.c %D%/copy_floor.h %D%/decoys.c %D%/decoys.h %D%/floor.c %D%/floor.h %D%/floor_path.c \
	%D%/floor_path.h %D%/flow.c %D%/flow.h %D%/kernel.c %D%/kernel.h \
	%D%/messages.c %D%/messages.h %D%/timing.c
