libutil_la_SOURCES += %D%/netdev.c %D%/netdev.h
libutil_la_SOURCES += %D%/clock.h %D%/compiler.h %D%/copy.h %D%/cursor.c %D%/cursor.h \
	%D%/host.c %D%/host.h \
	%D%/list.h %D%/pool.c %D%/pool.h %D%/random.h %D%/siphash.c %D%/siphash.h \
	%D%/subnet.c %D%/subnet.h %D%/text.c %D%/text.h
libutil_la_SOURCES += %D%/gpu/cuda.c %D%/gpu/cuda_api.h %D%/gpu/driver.h %D%/gpu/gpu.c \
	%D%/gpu/gpu.h %D%/gpu/hip.c %D%/gpu/hip_api.h

if HAVE_CHECK
check_PROGRAMS += %D%/util_test
TESTS += %D%/util_test
%C%_util_test_LDADD = $(STACK_TEST_LIBS)
endif
