libsuite_la_SOURCES += %D%/fields.h %D%/judge.c %D%/parse.c %D%/profile.c %D%/profile.h \
	%D%/sections.c %D%/sections.h

if HAVE_CHECK
check_PROGRAMS += %D%/profile_test
TESTS += %D%/profile_test
%C%_profile_test_LDADD = $(SUITE_TEST_LIBS)
endif
