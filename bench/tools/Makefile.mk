# The arithmetic of scripts/check-agreement.
noinst_PROGRAMS += %D%/agreement
%C%_agreement_LDADD = $(SUITE_LIBS) libmatchbench.la
EXTRA_DIST += %D%/plain_mpi.c
