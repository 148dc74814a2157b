libsuite_la_SOURCES += %D%/check.c %D%/feature.c %D%/feature.h %D%/finding.c %D%/finding.h \
	%D%/generate.c %D%/generate.h %D%/history.c %D%/history.h %D%/model.c %D%/model.h \
	%D%/program.c %D%/program.h %D%/settle.c %D%/trace.c %D%/trace.h %D%/bytes.c %D%/bytes.h

# Each fixed part of a reproducer becomes a string, mb_reproducer_NAME.
reproducer_parts = %D%/reproducer/types.inc %D%/reproducer/state.inc %D%/reproducer/mpi.inc \
	%D%/reproducer/libfabric.inc %D%/reproducer/run.inc
%D%/reproducer_parts.c: $(reproducer_parts)
	$(AM_V_GEN)$(MKDIR_P) %D% && for part in $(reproducer_parts); do \
		echo "const char mb_reproducer_$$(basename $$part .inc)[] ="; \
		sed -e 's/[\\"]/\\&/g' -e 's/.*/"&\\n"/' $(srcdir)/$$part; \
		echo ';'; \
	done >$@
nodist_matchbench_SOURCES = %D%/reproducer_parts.c
CLEANFILES += %D%/reproducer_parts.c
EXTRA_DIST += $(reproducer_parts)
EXTRA_DIST += %D%/example.trace %D%/faulty_mpi.c

if HAVE_CHECK
check_PROGRAMS += %D%/check_test %D%/match_property_test %D%/program_test
TESTS += %D%/check_test %D%/match_property_test %D%/program_test
%C%_check_test_LDADD = $(SUITE_TEST_LIBS)
%C%_match_property_test_LDADD = $(SUITE_LIBS) $(STACK_TEST_LIBS)
%C%_program_test_SOURCES = %D%/program_test.c
nodist_%C%_program_test_SOURCES = conformance/explorer/reproducer_parts.c
%C%_program_test_LDADD = $(SUITE_TEST_LIBS)
endif
