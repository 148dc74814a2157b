libstack_la_SOURCES += %D%/index.c %D%/index.h %D%/match.c %D%/match.h

if HAVE_CHECK
check_PROGRAMS += %D%/match_test
TESTS += %D%/match_test
%C%_match_test_LDADD = $(STACK_TEST_LIBS)
endif
