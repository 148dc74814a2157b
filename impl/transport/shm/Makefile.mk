libstack_la_SOURCES += %D%/baton.h %D%/copy.c %D%/link.h %D%/open.c %D%/progress.c %D%/ring.h %D%/segment.c \
	%D%/send.c %D%/shm.h

if HAVE_CHECK
check_PROGRAMS += %D%/ring_test
TESTS += %D%/ring_test
%C%_ring_test_LDADD = $(STACK_TEST_LIBS)
endif
TESTS += tests/ring-model.sh
EXTRA_DIST += %D%/baton.pml %D%/ring.pml %D%/run.pml tests/ring-model.sh
