libsuite_la_SOURCES += %D%/execute.c %D%/execute.h %D%/identify.c %D%/identify.h
rank_only += %D%/task.c

libsuite_la_SOURCES += support/buffers.c support/buffers.h

if HAVE_CHECK
check_PROGRAMS += support/buffers_test
TESTS += support/buffers_test
support_buffers_test_LDADD = $(SUITE_TEST_LIBS)
endif
