libsuite_la_SOURCES += %D%/fields.h %D%/judge.c %D%/limit.c %D%/limit_read.c %D%/parse.c \
	%D%/parser.c %D%/parser.h %D%/profile.c %D%/profile.h %D%/reweigh.c %D%/waiver.c

if HAVE_CHECK
check_PROGRAMS += %D%/profile_test
TESTS += %D%/profile_test
%C%_profile_test_LDADD = $(SUITE_TEST_LIBS)
endif
