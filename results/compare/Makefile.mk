libsuite_la_SOURCES += %D%/compare.c %D%/compare.h %D%/compare_cases.c %D%/compare_conditions.c \
	%D%/compare_figures.c %D%/compare_parts.h %D%/pairs.c %D%/pairs.h %D%/significance.c \
	%D%/significance.h
