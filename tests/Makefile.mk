# Those that run alone, and then the longest, so that under make -j none waits for another.
first_tests = %D%/run.sh %D%/accept.sh %D%/accept-slurm.sh %D%/bench-pairs.sh %D%/compare.sh \
	%D%/plugin.sh %D%/certify-targets.sh %D%/selftest.sh
shell_tests = %D%/allocation.sh %D%/bench.sh %D%/bench-agreement.sh %D%/bench-device.sh \
	%D%/bench-failures.sh %D%/bench-killed.sh %D%/bench-mpi.sh %D%/certify-command.sh \
	%D%/certify-faulty-mpi.sh %D%/certify-launches.sh %D%/certify-recovery.sh \
	%D%/compare-failures.sh %D%/control-ipv6.sh %D%/cramped-mounts.sh %D%/decisions.sh \
	%D%/device.sh %D%/device-mpi.sh %D%/device-names.sh %D%/explorer.sh %D%/hosts.sh \
	%D%/identity.sh %D%/kills.sh %D%/layers.sh %D%/many-ranks.sh %D%/mpi-identity.sh \
	%D%/profiles.sh %D%/promises.sh %D%/rank-program.sh %D%/release-interfaces.sh \
	%D%/release-results.sh %D%/report.sh %D%/report-directories.sh %D%/report-verdicts.sh \
	%D%/reproducers.sh %D%/restricted-host.sh %D%/slurm.sh %D%/stacks.sh %D%/usage.sh \
	%D%/variant-keys.sh %D%/waivers.sh
EXTRA_DIST += %D%/bench-mpi-wrong.c %D%/take-turn.sh $(first_tests)
TESTS += $(shell_tests)
EXTRA_DIST += $(shell_tests) %D%/bench-common.sh %D%/common.sh %D%/fuzz %D%/leaks.supp \
	%D%/ofi-refusals.sh %D%/ofi-strict.sh %D%/release-1.0 %D%/unit.h %D%/bench-faulty-mpi.c \
	%D%/limited_mpi.c %D%/mpi_faults.c

include %D%/stand-in-gpu/Makefile.mk

check_PROGRAMS += %D%/all_to_all %D%/application
%C%_all_to_all_LDADD = libmatchbench.la
%C%_application_LDADD = libmatchbench.la

if HAVE_CHECK
check_PROGRAMS += %D%/layout_test
TESTS += %D%/layout_test
%C%_layout_test_LDADD = $(CHECK_LIBS)
endif

if HAVE_LIBFABRIC
# libfabric loads any lib*-fi.so in FI_PROVIDER_PATH. -rpath makes libtool build one, uninstalled.
check_LTLIBRARIES += %D%/strict-provider/libstrict-fi.la
%C%_strict_provider_libstrict_fi_la_SOURCES = %D%/strict-provider/strict.h \
	%D%/strict-provider/lies.c %D%/strict-provider/memory.c %D%/strict-provider/provider.c \
	%D%/strict-provider/transfer.c
%C%_strict_provider_libstrict_fi_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
%C%_strict_provider_libstrict_fi_la_LDFLAGS = -module -avoid-version -rpath $(moduledir)
%C%_strict_provider_libstrict_fi_la_LIBADD = $(LIBFABRIC_LIBS)

check_PROGRAMS += %D%/strict-provider/violate
%C%_strict_provider_violate_SOURCES = %D%/strict-provider/violate.c
%C%_strict_provider_violate_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
%C%_strict_provider_violate_LDADD = libmatchbench.la $(LIBFABRIC_LIBS)

check_LTLIBRARIES += %D%/picky-provider/libpicky-fi.la
%C%_picky_provider_libpicky_fi_la_SOURCES = %D%/picky-provider/provider.c
%C%_picky_provider_libpicky_fi_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
%C%_picky_provider_libpicky_fi_la_LDFLAGS = -module -avoid-version -rpath $(moduledir)
%C%_picky_provider_libpicky_fi_la_LIBADD = $(LIBFABRIC_LIBS)
first_tests += %D%/ofi-strict.sh %D%/ofi-refusals.sh
endif
