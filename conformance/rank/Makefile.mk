libsuite_la_SOURCES += %D%/axes.c %D%/case.c %D%/case.h %D%/expect.c %D%/messages.c %D%/messages.h \
	%D%/op.c %D%/site.c %D%/values.c %D%/values.h %D%/task.h
both_programs += %D%/flood.c %D%/flood.h %D%/scene.c %D%/scene.h %D%/stream.c \
	%D%/stream.h %D%/task.c

if HAVE_CHECK
check_PROGRAMS += %D%/values_test
TESTS += %D%/values_test
%C%_values_test_LDADD = $(SUITE_TEST_LIBS)
endif

TESTS += tests/case-interface.sh
EXTRA_DIST += tests/case-interface.sh
