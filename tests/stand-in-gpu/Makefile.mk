# -rpath makes libtool build shared libraries, which are never installed.
check_LTLIBRARIES += %D%/libcuda.la %D%/libamdhip64.la
%C%_libcuda_la_SOURCES = %D%/cuda.c %D%/device.c %D%/device.h
%C%_libcuda_la_LDFLAGS = -version-info 1 -rpath $(moduledir)
%C%_libamdhip64_la_SOURCES = %D%/hip.c %D%/device.c %D%/device.h
%C%_libamdhip64_la_LDFLAGS = -version-info 6 -rpath $(moduledir)

gpu_tests = tests/gpu-certify.sh tests/gpu-commands.sh tests/gpu-headers.sh
TESTS += $(gpu_tests)
EXTRA_DIST += $(gpu_tests) tests/gpu-common.sh
check-gpu:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(gpu_tests)'
.PHONY: check-gpu
