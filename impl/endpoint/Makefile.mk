libstack_la_SOURCES += %D%/endpoint.h %D%/module.c %D%/module.h %D%/settings.c %D%/status.c
