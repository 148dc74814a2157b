libsuite_la_SOURCES += %D%/figure.c %D%/figure.h %D%/label.c %D%/label.h %D%/measure.c %D%/measure.h %D%/outcome.c \
	%D%/outcome.h %D%/reader.c %D%/reader.h %D%/round_record.c %D%/round_record.h %D%/schema.c \
	%D%/schema.h %D%/unit.c %D%/unit.h %D%/writer.c %D%/writer.h

TESTS += tests/record-fields.sh
EXTRA_DIST += tests/record-fields.sh

if HAVE_CHECK
check_PROGRAMS += %D%/measure_test %D%/reader_test
TESTS += %D%/measure_test %D%/reader_test
%C%_measure_test_LDADD = $(SUITE_TEST_LIBS)
%C%_reader_test_LDADD = $(SUITE_TEST_LIBS)
endif
