libsuite_la_SOURCES += %D%/chart.c %D%/chart.h %D%/chart_sort.c %D%/plot.c %D%/plot.h \
	%D%/plot_bars.c %D%/plot_draw.c %D%/plot_lines.c %D%/plot_map.c
