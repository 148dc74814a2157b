libsuite_la_SOURCES += %D%/events.c %D%/figures.c %D%/gather.c %D%/levels.c %D%/levels.h \
	%D%/newest.c %D%/page.c %D%/plot.c %D%/runs.c %D%/trend.c %D%/trend.h %D%/trend_parts.h \
	%D%/upgrades.c %D%/verdicts.c

TESTS += tests/trend.sh
EXTRA_DIST += tests/trend.sh

if HAVE_CHECK
check_PROGRAMS += %D%/levels_test
TESTS += %D%/levels_test
%C%_levels_test_LDADD = $(SUITE_TEST_LIBS)
endif
