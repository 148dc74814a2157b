EXTRA_DIST += %D%/common.sh %D%/unit.h %D%/leaks.supp
EXTRA_DIST += %D%/fuzz
EXTRA_DIST += %D%/release-1.0/example.trace %D%/release-1.0/plugin.c %D%/release-interfaces.sh
TESTS += %D%/release-interfaces.sh

if HAVE_CHECK
check_PROGRAMS += %D%/layout_test
TESTS += %D%/layout_test
%C%_layout_test_LDADD = $(CHECK_LIBS)
endif

check_PROGRAMS += %D%/all_to_all
%C%_all_to_all_LDADD = libmatchbench.la
TESTS += %D%/layers.sh %D%/many-ranks.sh
EXTRA_DIST += %D%/layers.sh %D%/many-ranks.sh
