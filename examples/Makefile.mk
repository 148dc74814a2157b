noinst_PROGRAMS += %D%/ring
%C%_ring_LDADD = libmatchbench.la
exampledir = $(docdir)/examples
dist_example_DATA = %D%/accept.sbatch %D%/modulefile %D%/ring.c
