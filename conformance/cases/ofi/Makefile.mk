both_programs += %D%/levels.c %D%/matching.c %D%/raw_ops.c %D%/raw_ops.h %D%/sending.c

# These need libfabric's headers, and reach the library through the ofi module.
if HAVE_LIBFABRIC
AM_CPPFLAGS += $(LIBFABRIC_CFLAGS)
both_programs += %D%/rig/connect.c %D%/rig/open.c %D%/rig/post.c %D%/rig/rig.h %D%/rig/variants.c \
	%D%/rig/wait.c \
	%D%/direct/atomic.c %D%/direct/atomic_model.c %D%/direct/atomic_model.h %D%/direct/av.c \
	%D%/direct/cm.c %D%/direct/cntr.c %D%/direct/cq.c %D%/direct/ep.c %D%/direct/limit.c \
	%D%/direct/mr.c %D%/direct/msg.c %D%/direct/multi_recv.c %D%/direct/rma.c \
	%D%/direct/deferred.c %D%/direct/departure.c %D%/direct/sets.c \
	%D%/faults/deferred.c %D%/faults/departure.c %D%/faults/sets.c \
	%D%/faults/objects.c %D%/faults/overlay.c %D%/faults/overlay.h %D%/faults/transfers.c
endif
