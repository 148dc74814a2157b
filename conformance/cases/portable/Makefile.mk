both_programs += %D%/cancel.c %D%/capability.c %D%/claim.c %D%/complete.c %D%/death.c \
	%D%/flood.c %D%/gpu.c \
	%D%/growth.c %D%/huge.c %D%/iovec.c %D%/leftovers.c %D%/match.c %D%/message.c \
	%D%/order.c %D%/pages.c %D%/probe.c %D%/restricted.c %D%/rma.c %D%/rules.c %D%/senders.c \
	%D%/ssend.c %D%/threads.c %D%/truncate.c
