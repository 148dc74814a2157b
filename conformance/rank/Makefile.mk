libsuite_la_SOURCES += %D%/axes.c %D%/case.c %D%/case.h %D%/expect.c %D%/messages.c %D%/messages.h \
	%D%/op.c %D%/site.c %D%/values.c %D%/values.h %D%/task.h
both_programs += %D%/flood.c %D%/flood.h %D%/scene.c %D%/scene.h %D%/stream.c \
	%D%/stream.h %D%/task.c

if HAVE_CHECK
check_PROGRAMS += %D%/values_test
TESTS += %D%/values_test
%C%_values_test_LDADD = $(SUITE_TEST_LIBS)
endif

TESTS += tests/case-interface.sh
EXTRA_DIST += tests/case-interface.sh

# Reproducers are cut from these and from the cases, with whichever of the models they call.
mpi_site += %D%/standalone/main.c %D%/standalone/message.c %D%/standalone/subject.h \
	impl/util/compiler.h impl/util/random.h support/buffers.c support/memory.h
models = conformance/cases/mpi/model
install-data-local: install-models
install-models:
	$(MKDIR_P) '$(DESTDIR)$(mpicasesdir)/$(models)'
	for file in $(srcdir)/$(models)/*.[ch]; do case $$file in *_test.c) continue;; esac; \
		case ' $(mpi_site) ' in *" $(models)/$${file##*/} "*) continue;; esac; \
		$(INSTALL_DATA) $$file '$(DESTDIR)$(mpicasesdir)/$(models)' || exit; done
uninstall-local: uninstall-models
uninstall-models:
	rm -f '$(DESTDIR)$(mpicasesdir)/$(models)'/*.[ch]
.PHONY: install-models uninstall-models
