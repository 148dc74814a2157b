libsuite_la_SOURCES += %D%/chart.c %D%/chart.h %D%/chart_sort.c %D%/compare.c %D%/compare.h \
	%D%/compare_cases.c %D%/compare_figures.c %D%/compare_parts.h %D%/csv.c %D%/figure.c \
	%D%/figure.h %D%/junit.c %D%/log.c %D%/log.h %D%/measure.c %D%/measure.h %D%/outcome.c \
	%D%/outcome.h %D%/outlier.c %D%/outlier.h %D%/page.c %D%/page.h %D%/page_certificate.c \
	%D%/page_glance.c %D%/page_plots.c %D%/page_report.c %D%/page_rules.c %D%/plot.c \
	%D%/plot.h %D%/plot_bars.c %D%/plot_draw.c %D%/plot_lines.c %D%/plot_map.c %D%/ratio.c \
	%D%/report.c %D%/report.h %D%/report_dir.c %D%/report_dir.h %D%/rounds.c %D%/rounds.h \
	%D%/run.c %D%/run.h %D%/shift.c %D%/shift.h %D%/stats.c %D%/stats.h %D%/unit.c %D%/unit.h \
	%D%/view.c %D%/view.h

if HAVE_CHECK
check_PROGRAMS += %D%/measure_test %D%/outlier_test %D%/run_test %D%/stats_test
TESTS += %D%/measure_test %D%/outlier_test %D%/run_test %D%/stats_test
%C%_measure_test_LDADD = $(SUITE_TEST_LIBS)
%C%_outlier_test_LDADD = $(SUITE_TEST_LIBS)
%C%_run_test_LDADD = $(SUITE_TEST_LIBS)
%C%_stats_test_LDADD = $(SUITE_TEST_LIBS)
endif
