libsuite_la_SOURCES += %D%/fields.h %D%/judge.c %D%/parse.c %D%/profile.c %D%/profile.h \
	%D%/sections.c %D%/sections.h
