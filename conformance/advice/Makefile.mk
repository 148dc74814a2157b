matchbench_SOURCES += %D%/remedy.c %D%/remedy.h %D%/search.c %D%/search.h

if HAVE_CHECK
check_PROGRAMS += %D%/search_test
TESTS += %D%/search_test
%C%_search_test_SOURCES = %D%/search_test.c %D%/remedy.c %D%/search.c
%C%_search_test_LDADD = $(SUITE_TEST_LIBS)
endif
