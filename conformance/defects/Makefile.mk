libsuite_la_SOURCES += %D%/extract.c %D%/extract.h %D%/known.c %D%/known.h %D%/reproducer.c %D%/reproducer.h

# Every list and subfolder is shipped and installed, so a new one needs no line here.
defect_files = $(srcdir)/%D%/README.md $(srcdir)/%D%/*.ini $(srcdir)/%D%/*/
defectsdir = $(pkgdatadir)/defects

dist-hook: dist-defects
dist-defects:
	cp -pR $(defect_files) '$(distdir)/%D%'

install-data-local: install-defects
install-defects:
	$(MKDIR_P) '$(DESTDIR)$(defectsdir)'
	cp -R $(defect_files) '$(DESTDIR)$(defectsdir)'
	chmod -R u+w,a+rX '$(DESTDIR)$(defectsdir)'

uninstall-local: uninstall-defects
uninstall-defects:
	rm -rf '$(DESTDIR)$(defectsdir)'

.PHONY: dist-defects install-defects uninstall-defects

TESTS += tests/defect-reproducers.sh tests/made-reproducers.sh
EXTRA_DIST += tests/defect-reproducers.sh tests/made-reproducers.sh tests/release-1.0-defects

if HAVE_CHECK
check_PROGRAMS += %D%/known_test %D%/reproducer_test
TESTS += %D%/known_test %D%/reproducer_test
%C%_known_test_LDADD = $(SUITE_TEST_LIBS)
%C%_reproducer_test_LDADD = $(SUITE_TEST_LIBS)
endif
