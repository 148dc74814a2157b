libstack_la_SOURCES += %D%/assemble.c %D%/deliver.c %D%/handles.c %D%/handles.h %D%/ops.c \
	%D%/peer.c %D%/progress.c %D%/proto.h %D%/race.c %D%/race.h %D%/receive.c \
	%D%/rendezvous.c %D%/request.c %D%/rma.c %D%/send.c %D%/stack.c %D%/stack.h \
	%D%/ipc.c %D%/staging.c %D%/staging.h %D%/unexpected.c %D%/window.c %D%/wire.h

if HAVE_CHECK
check_PROGRAMS += %D%/proto_test
TESTS += %D%/proto_test
%C%_proto_test_LDADD = $(STACK_TEST_LIBS)
endif
EXTRA_DIST += %D%/scripted.h
