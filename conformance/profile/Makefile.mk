libsuite_la_SOURCES += %D%/profile.h
