libsuite_la_SOURCES += %D%/csv.c %D%/junit.c %D%/report.c %D%/report.h %D%/report_dir.c \
	%D%/report_dir.h %D%/view.c %D%/view.h %D%/bug_report.c %D%/waiver_draft.c
