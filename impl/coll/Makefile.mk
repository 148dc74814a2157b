pkginclude_HEADERS += impl/include/matchbench/coll.h impl/include/matchbench/coll_offload.h
libstack_la_SOURCES += %D%/algorithms/algorithm.h %D%/algorithms/allgather.c \
	%D%/algorithms/allreduce.c %D%/algorithms/alltoall.c %D%/algorithms/gather.c \
	%D%/algorithms/tree.c %D%/builder.c %D%/builder.h %D%/coll.c %D%/device.c %D%/group.c %D%/group.h \
	%D%/helper.c %D%/helper.h %D%/host.c %D%/kernel.c %D%/kernel.h %D%/names.c %D%/native.c \
	%D%/pool.c %D%/progress.c %D%/progress.h %D%/reduction.c %D%/schedule.c %D%/schedule.h \
	%D%/settings.c %D%/settings.h %D%/shape.c %D%/shape.h %D%/spare.c %D%/spare.h \
	%D%/trigger.c %D%/unordered.c

if HAVE_CHECK
check_PROGRAMS += %D%/kernel_test %D%/sizes_test %D%/spare_test
TESTS += %D%/kernel_test %D%/sizes_test %D%/spare_test
%C%_sizes_test_LDADD = $(STACK_TEST_LIBS)
%C%_kernel_test_LDADD = $(STACK_TEST_LIBS)
%C%_spare_test_LDADD = $(STACK_TEST_LIBS)
endif

check_PROGRAMS += tests/start_order
tests_start_order_LDADD = $(SUITE_LIBS) libmatchbench.la
TESTS += tests/start-order.sh
EXTRA_DIST += tests/start-order.sh
