# What a host is, and what a certificate says about it.
libsuite_la_SOURCES += %D%/tuning.c %D%/tuning.h results/secret.c results/secret.h

if HAVE_CHECK
check_PROGRAMS += harness/place_test results/secret_test
TESTS += harness/place_test results/secret_test
harness_place_test_LDADD = $(SUITE_TEST_LIBS)
results_secret_test_LDADD = $(SUITE_TEST_LIBS)
endif

HOST_SHELL_TESTS = tests/control-ipv6.sh tests/identity.sh tests/mpi-identity.sh
TESTS += $(HOST_SHELL_TESTS)
EXTRA_DIST += $(HOST_SHELL_TESTS)
