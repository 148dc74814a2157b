libsuite_la_SOURCES += %D%/check.c %D%/feature.c %D%/feature.h %D%/finding.c %D%/finding.h \
	%D%/generate.c %D%/generate.h %D%/history.c %D%/history.h %D%/model.c %D%/model.h \
	%D%/program.c %D%/program.h %D%/settle.c %D%/trace.c %D%/trace.h

if HAVE_CHECK
check_PROGRAMS += %D%/match_property_test
TESTS += %D%/match_property_test
%C%_match_property_test_LDADD = libsuite.la $(STACK_TEST_LIBS)
endif
