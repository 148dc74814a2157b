libsuite_la_SOURCES += %D%/fault.h %D%/fault.c %D%/hooks.h %D%/hooks.c %D%/layer.c %D%/delay.c
