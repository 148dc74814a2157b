libsuite_la_SOURCES += %D%/exit_status.c %D%/exit_status.h %D%/signature.c %D%/signature.h \
	%D%/verdict.c %D%/verdict.h %D%/areas.c %D%/areas.h %D%/condition.c %D%/condition.h \
	%D%/defect.c %D%/defect.h %D%/topic.c %D%/topic.h %D%/touches.c %D%/touches.h

if HAVE_CHECK
check_PROGRAMS += %D%/defect_test %D%/verdict_test
TESTS += %D%/defect_test %D%/verdict_test
%C%_defect_test_LDADD = $(SUITE_TEST_LIBS)
%C%_verdict_test_LDADD = $(SUITE_TEST_LIBS)
endif
