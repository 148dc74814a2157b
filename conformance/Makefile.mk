libsuite_la_SOURCES += %D%/attempt.c %D%/axes.c %D%/budget.c %D%/case.c %D%/case.h %D%/certify.c \
	%D%/certify.h %D%/context.h %D%/drive.h %D%/evidence.c %D%/expect.c %D%/known.c \
	%D%/known.h %D%/op.c %D%/payload.c %D%/payload.h %D%/registry.c %D%/rule.h %D%/run.c \
	%D%/run.h %D%/tally.c %D%/traffic.c %D%/traffic.h %D%/variant.c %D%/variant.h
matchbench_SOURCES += %D%/context.c

update-rules: matchbench$(EXEEXT)
	./matchbench certify --rules >$(srcdir)/docs/rules.md
.PHONY: update-rules

if HAVE_CHECK
check_PROGRAMS += %D%/known_test %D%/payload_test
TESTS += %D%/known_test %D%/payload_test
%C%_known_test_LDADD = $(SUITE_TEST_LIBS)
%C%_payload_test_LDADD = $(SUITE_TEST_LIBS)
endif
