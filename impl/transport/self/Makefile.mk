libstack_la_SOURCES += %D%/self.c %D%/self.h
