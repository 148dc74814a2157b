libsuite_la_SOURCES += %D%/binding.c %D%/binding.h %D%/cleanup.c %D%/cleanup.h %D%/gpus.c \
	%D%/gpus.h %D%/imports.c %D%/imports.h %D%/machine.c %D%/machine.h %D%/optional.c %D%/optional.h \
	%D%/ports.c %D%/ports.h %D%/process.c %D%/process.h %D%/system.c \
	%D%/system.h %D%/tuning.c %D%/tuning.h

if HAVE_CHECK
check_PROGRAMS += %D%/binding_test %D%/imports_test
TESTS += %D%/binding_test %D%/imports_test
%C%_binding_test_LDADD = $(SUITE_TEST_LIBS)
%C%_imports_test_LDADD = $(SUITE_TEST_LIBS)
endif
