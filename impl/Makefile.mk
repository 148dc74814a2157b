libstack_la_SOURCES += %D%/settings_list.c

if HAVE_CHECK
check_PROGRAMS += %D%/startup_test
TESTS += %D%/startup_test
%C%_startup_test_LDADD = libtcplink.la $(STACK_TEST_LIBS)
%C%_startup_test_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=strdup \
	-Wl,--wrap=free,--wrap=open,--wrap=fcntl,--wrap=read,--wrap=readlink,--wrap=getrandom \
	-Wl,--wrap=memfd_create,--wrap=ftruncate,--wrap=mmap,--wrap=munmap,--wrap=socket,--wrap=bind \
	-Wl,--wrap=listen,--wrap=getsockname,--wrap=getifaddrs,--wrap=epoll_create1,--wrap=epoll_ctl
endif
