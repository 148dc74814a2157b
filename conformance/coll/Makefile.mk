libsuite_la_SOURCES += %D%/part.c %D%/part.h %D%/serial.c %D%/serial.h

if HAVE_CHECK
check_PROGRAMS += %D%/schedule_test
TESTS += %D%/schedule_test
%C%_schedule_test_LDADD = libsuite.la $(STACK_TEST_LIBS)
endif
