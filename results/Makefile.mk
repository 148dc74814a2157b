# Records and statistics.
libsuite_la_SOURCES += %D%/escape.c %D%/escape.h %D%/figure.c %D%/figure.h %D%/file.c %D%/file.h \
	%D%/log.c %D%/log.h %D%/memory.c %D%/memory.h %D%/outcome.c %D%/outcome.h %D%/outlier.c \
	%D%/outlier.h %D%/ratio.c %D%/run.c %D%/run.h %D%/stats.c %D%/stats.h \
	%D%/unit.c %D%/unit.h %D%/value.c %D%/value.h

# Reports.
libsuite_la_SOURCES += %D%/chart.c %D%/chart.h %D%/chart_sort.c %D%/csv.c \
	%D%/junit.c %D%/page.c %D%/page.h \
	%D%/page_certificate.c %D%/page_glance.c %D%/page_plots.c %D%/page_report.c %D%/page_rules.c \
	%D%/plot.c %D%/plot.h %D%/plot_bars.c %D%/plot_draw.c %D%/plot_lines.c %D%/plot_map.c \
	%D%/report.c %D%/report.h %D%/report_dir.c %D%/report_dir.h %D%/view.c %D%/view.h
matchbench_SOURCES += cli/report.c

# Comparisons.
libsuite_la_SOURCES += %D%/compare.c %D%/compare.h %D%/compare_cases.c %D%/compare_figures.c \
	%D%/compare_parts.h %D%/shift.c %D%/shift.h
matchbench_SOURCES += cli/compare.c

if HAVE_CHECK
check_PROGRAMS += %D%/memory_test %D%/outlier_test %D%/run_test %D%/stats_test
TESTS += %D%/memory_test %D%/outlier_test %D%/run_test %D%/stats_test
%C%_memory_test_LDADD = $(SUITE_TEST_LIBS)
%C%_outlier_test_LDADD = $(SUITE_TEST_LIBS)
%C%_run_test_LDADD = $(SUITE_TEST_LIBS)
%C%_stats_test_LDADD = $(SUITE_TEST_LIBS)
endif

results_scripts = tests/compare.sh tests/compare-failures.sh tests/release-results.sh \
	tests/report.sh tests/report-directories.sh tests/report-verdicts.sh
TESTS += $(results_scripts)
EXTRA_DIST += $(results_scripts) \
	tests/release-1.0/bench.jsonl tests/release-1.0/certify.jsonl tests/release-1.0/site.ini
