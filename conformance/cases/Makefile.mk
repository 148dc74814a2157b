matchbench_SOURCES += %D%/cancel.c %D%/capability.c %D%/claim.c %D%/common.c %D%/common.h \
	%D%/complete.c %D%/death.c %D%/flood.c %D%/growth.c %D%/huge.c %D%/iovec.c %D%/leftovers.c \
	%D%/match.c %D%/message.c %D%/order.c %D%/pages.c %D%/probe.c %D%/refusal.c %D%/refusal.h \
	%D%/restricted.c %D%/rules.c %D%/senders.c %D%/ssend.c %D%/stream.c %D%/stream.h \
	%D%/threads.c %D%/truncate.c
