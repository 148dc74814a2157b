ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/impl/include \
	$(HWLOC_CFLAGS) $(JANSSON_CFLAGS) $(LIBELF_CFLAGS) $(LIBDW_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -Wno-missing-field-initializers $(WERROR)

# libutil keeps no state, so the library, its modules and the program each link a copy.
# libstack is libmatchbench with its inner symbols within reach of the unit tests.
# libsuite is an archive, from which each program and unit test takes only what it calls.
noinst_LTLIBRARIES = libutil.la libstack.la libsuite.la
libutil_la_SOURCES =
libstack_la_SOURCES =
libstack_la_LIBADD = libutil.la
libsuite_la_SOURCES =
libsuite_la_LIBADD = libutil.la
SUITE_LIBS = libsuite.la $(HWLOC_LIBS) $(JANSSON_LIBS) $(ELFUTILS_RUN_PATH)

lib_LTLIBRARIES = libmatchbench.la
libmatchbench_la_SOURCES =
libmatchbench_la_LIBADD = libstack.la
libmatchbench_la_LDFLAGS = -version-info 2:0:1 -Wl,--version-script=$(srcdir)/impl/libmatchbench.map
EXTRA_libmatchbench_la_DEPENDENCIES = impl/libmatchbench.map
include_HEADERS = impl/include/matchbench.h
pkginclude_HEADERS = impl/include/matchbench/rma.h impl/include/matchbench/transport.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = matchbench.pc

# Modules are named mb_NAME.la, and are loaded at run time. They install after the library.
moduledir = $(pkglibdir)
module_LTLIBRARIES =
MODULE_LDFLAGS = -module -avoid-version
MODULE_LIBS = libutil.la libmatchbench.la

# Whatever registers itself at start-up is listed for a program, or the linker would drop it:
#   matchbench_SOURCES  commands, and all else that only the supervisor runs
#   rank_only           tasks, and all else that only ranks run
#   both_programs       cases, rules, benchmarks and faults, which the supervisor lists and ranks
#                       run, with all that they call. None of it may call hwloc.
both_programs =
rank_only = cli/rank_main.c
bin_PROGRAMS = matchbench
matchbench_SOURCES = $(both_programs)
matchbench_LDADD = $(SUITE_LIBS) libmatchbench.la

# The process under test has no hwloc to displace the library's own, and no Jansson in sight to
# clash with json-c. Its run path leads to libmatchbench before and after installation, and with
# the new tags it does not apply to what the target loads. It exports what the MPI cases call.
module_PROGRAMS = matchbench-rank
matchbench_rank_LDFLAGS = -Wl,--export-dynamic,--enable-new-dtags,--exclude-libs,libjansson.a \
	-Wl,-rpath,'$$ORIGIN:$$ORIGIN/..'
if HAVE_JANSSON_ARCHIVE
matchbench_rank_SOURCES = $(both_programs) $(rank_only)
matchbench_rank_LDADD = libsuite.la libmatchbench.la $(JANSSON_ARCHIVE)
else
matchbench_rank_SOURCES = cli/rank_loader.c
matchbench_rank_LDADD = libmatchbench.la
module_LTLIBRARIES += mb_rank.la
mb_rank_la_SOURCES = $(both_programs) $(rank_only)
mb_rank_la_CPPFLAGS = $(AM_CPPFLAGS)
# libtool would put the whole of libsuite.la in a module.
mb_rank_la_LDFLAGS = $(MODULE_LDFLAGS) -Wl,.libs/libsuite.a
mb_rank_la_LIBADD = libmatchbench.la $(JANSSON_LIBS)
EXTRA_mb_rank_la_DEPENDENCIES = libsuite.la
endif

STACK_TEST_LIBS = libstack.la $(CHECK_LIBS)
SUITE_TEST_LIBS = $(SUITE_LIBS) libmatchbench.la $(CHECK_LIBS)
noinst_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
dist_pkgdata_DATA =
dist_doc_DATA = LICENSE NOTICE
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
CLEAN_FOLDERS =
ALL_LOCAL =
INSTALL_HOOKS =
UNINSTALL_HOOKS =
TESTS = $(first_tests)
TEST_EXTENSIONS = .sh
LOG_COMPILER = bash $(srcdir)/tests/take-turn.sh
SH_LOG_COMPILER = $(LOG_COMPILER) bash
AM_TESTS_ENVIRONMENT = export MATCHBENCH='$(abs_top_builddir)/matchbench' \
	top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' CC='$(CC)';
EXTRA_DIST = impl/libmatchbench.map NEWS.md README.md docs results/reference scripts

include impl/util/Makefile.mk
include impl/base/Makefile.mk
include impl/endpoint/Makefile.mk
include impl/runtime/Makefile.mk
include impl/match/Makefile.mk
include impl/proto/Makefile.mk
include impl/transport/self/Makefile.mk
include impl/transport/shm/Makefile.mk
include impl/transport/tcp/Makefile.mk
include impl/transport/verbs/Makefile.mk
include impl/transport/fabric/Makefile.mk
include impl/transport/template/Makefile.mk
include impl/transport/ofi/Makefile.mk
include impl/transport/ucx/Makefile.mk
include impl/transport/mpi/Makefile.mk
include impl/coll/Makefile.mk
include impl/mpi/Makefile.mk
include impl/Makefile.mk
include support/Makefile.mk
include results/compare/Makefile.mk
include results/record/Makefile.mk
include results/report/Makefile.mk
include results/report/html/Makefile.mk
include results/report/plot/Makefile.mk
include results/stats/Makefile.mk
include results/trend/Makefile.mk
include results/verdict/Makefile.mk
include harness/Makefile.mk
include harness/control/Makefile.mk
include harness/host/Makefile.mk
include harness/mpi/Makefile.mk
include harness/rank/Makefile.mk
include harness/run/Makefile.mk
include harness/supervisor/Makefile.mk
include conformance/Makefile.mk
include conformance/cases/coll/Makefile.mk
include conformance/cases/mpi/Makefile.mk
include conformance/cases/ofi/Makefile.mk
include conformance/cases/portable/Makefile.mk
include conformance/cases/ucx/Makefile.mk
include conformance/defects/Makefile.mk
include conformance/explorer/Makefile.mk
include conformance/explorer/rank/Makefile.mk
include conformance/explorer/runner/Makefile.mk
include conformance/faults/Makefile.mk
include conformance/profile/Makefile.mk
include conformance/rank/Makefile.mk
include conformance/advice/Makefile.mk
include conformance/runner/Makefile.mk
include bench/Makefile.mk
include bench/benches/Makefile.mk
include bench/mpi/Makefile.mk
include bench/rank/Makefile.mk
include bench/runner/Makefile.mk
include bench/tools/Makefile.mk
include accept/Makefile.mk
include accept/rank/Makefile.mk
include accept/report/Makefile.mk
include accept/runner/Makefile.mk
include cli/Makefile.mk
include docs/Makefile.mk
include examples/Makefile.mk
include tests/Makefile.mk

all-local: $(ALL_LOCAL)
install-data-hook: $(INSTALL_HOOKS)
uninstall-hook: $(UNINSTALL_HOOKS)
clean-local: clean-folders
clean-folders:
	rm -rf $(CLEAN_FOLDERS)

# Benchmark PLOT_TARGETS (by default, all that are found) and draw the plots in a new folder.
PLOT_TARGETS =
PLOT_OPTIONS = --quick
plots: all
	./matchbench bench $(PLOT_TARGETS) $(PLOT_OPTIONS)
.PHONY: plots

# It builds from a copy, since configure refuses a source folder that holds a build.
bindist: distdir
	eval "set -- $$(./config.status --config)"; \
	$(srcdir)/scripts/bindist $(distdir) $(distdir)-$(host_cpu) "$$@"
	@rm -rf $(distdir)
.PHONY: bindist
