libsuite_la_SOURCES += %D%/case.h %D%/certify.h %D%/drive.h %D%/payload.c %D%/payload.h \
	%D%/registry.c %D%/rule.h %D%/traffic.h
