libsuite_la_SOURCES += %D%/attempt.c %D%/axes.c %D%/budget.c %D%/case.c %D%/case.h %D%/certify.c \
	%D%/certify.h %D%/context.h %D%/drive.h %D%/evidence.c %D%/expect.c %D%/known.c %D%/known.h \
	%D%/names.c %D%/names.h %D%/op.c %D%/payload.c %D%/payload.h %D%/registry.c %D%/rule.h \
	%D%/run.c %D%/run.h %D%/tally.c %D%/traffic.c %D%/traffic.h %D%/variant.c %D%/variant.h
matchbench_SOURCES += cli/certify.c cli/certify_print.c cli/certify_print.h %D%/context.c \
	%D%/cases/common.c %D%/cases/common.h %D%/cases/rules.c %D%/cases/stream.c %D%/cases/stream.h
matchbench_SOURCES += %D%/cases/cancel.c
matchbench_SOURCES += %D%/cases/capability.c
matchbench_SOURCES += %D%/cases/claim.c
matchbench_SOURCES += %D%/cases/complete.c
matchbench_SOURCES += %D%/cases/death.c
matchbench_SOURCES += %D%/cases/flood.c
matchbench_SOURCES += %D%/cases/growth.c
matchbench_SOURCES += %D%/cases/huge.c
matchbench_SOURCES += %D%/cases/iovec.c
matchbench_SOURCES += %D%/cases/leftovers.c
matchbench_SOURCES += %D%/cases/match.c
matchbench_SOURCES += %D%/cases/message.c
matchbench_SOURCES += %D%/cases/order.c
matchbench_SOURCES += %D%/cases/pages.c
matchbench_SOURCES += %D%/cases/probe.c
matchbench_SOURCES += %D%/cases/refusal.c %D%/cases/refusal.h
matchbench_SOURCES += %D%/cases/restricted.c
matchbench_SOURCES += %D%/cases/senders.c
matchbench_SOURCES += %D%/cases/ssend.c
matchbench_SOURCES += %D%/cases/threads.c
matchbench_SOURCES += %D%/cases/truncate.c

if HAVE_CHECK
check_PROGRAMS += %D%/known_test %D%/payload_test
TESTS += %D%/known_test %D%/payload_test
%C%_known_test_LDADD = $(SUITE_TEST_LIBS)
%C%_payload_test_LDADD = $(SUITE_TEST_LIBS)
endif

CERTIFY_TESTS = tests/certify-command.sh tests/certify-faulty-mpi.sh tests/certify-launches.sh \
	tests/certify-recovery.sh tests/certify-targets.sh tests/promises.sh
TESTS += $(CERTIFY_TESTS)
EXTRA_DIST += $(CERTIFY_TESTS) tests/limited_mpi.c tests/mpi_faults.c

update-rules: matchbench$(EXEEXT)
	./matchbench certify --rules >$(srcdir)/docs/rules.md
.PHONY: update-rules
