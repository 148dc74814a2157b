libstack_la_SOURCES += %D%/settings_list.c

if HAVE_CHECK
check_PROGRAMS += %D%/startup_test
TESTS += %D%/startup_test
%C%_startup_test_SOURCES = %D%/startup_test.c %D%/inject_fixture.c %D%/inject_fixture.h
%C%_startup_test_LDADD = libtcplink.la $(STACK_TEST_LIBS)
%C%_startup_test_LDFLAGS = -export-dynamic \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=strdup,--wrap=free \
	-Wl,--wrap=open,--wrap=fopen,--wrap=fcntl,--wrap=fstat,--wrap=read,--wrap=readlink \
	-Wl,--wrap=access,--wrap=realpath,--wrap=dlopen,--wrap=getrandom,--wrap=sched_getaffinity \
	-Wl,--wrap=prctl,--wrap=getrlimit,--wrap=setrlimit,--wrap=pthread_create \
	-Wl,--wrap=memfd_create,--wrap=ftruncate,--wrap=mmap,--wrap=madvise,--wrap=munmap \
	-Wl,--wrap=socket,--wrap=setsockopt,--wrap=bind,--wrap=listen,--wrap=getsockname \
	-Wl,--wrap=send,--wrap=recv,--wrap=getifaddrs,--wrap=freeifaddrs \
	-Wl,--wrap=epoll_create1,--wrap=epoll_ctl
endif
