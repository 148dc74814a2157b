libsuite_la_SOURCES += %D%/channel.c %D%/channel.h %D%/listener.c %D%/listener.h %D%/protocol.h \
	%D%/ticket.c

if HAVE_CHECK
check_PROGRAMS += %D%/channel_test %D%/listener_test
TESTS += %D%/channel_test %D%/listener_test
%C%_channel_test_LDADD = $(SUITE_TEST_LIBS)
%C%_listener_test_LDADD = $(SUITE_TEST_LIBS)
endif
