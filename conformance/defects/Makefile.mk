libsuite_la_SOURCES += %D%/known.c %D%/known.h

# The whole folder is shipped and installed, so a new entry or reproducer needs no line here.
EXTRA_DIST += %D%
defectsdir = $(pkgdatadir)/defects

install-data-local: install-defects
install-defects:
	$(MKDIR_P) '$(DESTDIR)$(defectsdir)'
	cp -R $(srcdir)/%D%/. '$(DESTDIR)$(defectsdir)'
	chmod -R u+w,a+rX '$(DESTDIR)$(defectsdir)'
	cd '$(DESTDIR)$(defectsdir)' && rm -rf Makefile.mk known* .deps .libs .dirstamp

uninstall-local: uninstall-defects
uninstall-defects:
	rm -rf '$(DESTDIR)$(defectsdir)'

.PHONY: install-defects uninstall-defects

EXTRA_DIST += tests/release-1.0-defects
if HAVE_CHECK
check_PROGRAMS += %D%/known_test
TESTS += %D%/known_test
%C%_known_test_LDADD = $(SUITE_TEST_LIBS)
endif
