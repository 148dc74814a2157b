# The arithmetic of scripts/compare-peers and scripts/check-agreement.
noinst_PROGRAMS += %D%/standings %D%/agreement
%C%_standings_SOURCES = %D%/standings.c %D%/goals.c %D%/goals.h
%C%_standings_LDADD = $(SUITE_LIBS) libmatchbench.la
%C%_agreement_LDADD = $(SUITE_LIBS) libmatchbench.la
EXTRA_DIST += %D%/plain_mpi.c
