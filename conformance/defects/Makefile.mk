# The whole folder is shipped and installed, so a new entry or reproducer needs no line here.
EXTRA_DIST += %D%
defectsdir = $(pkgdatadir)/defects

install-data-local: install-defects
install-defects:
	$(MKDIR_P) '$(DESTDIR)$(defectsdir)'
	cp -R $(srcdir)/%D%/. '$(DESTDIR)$(defectsdir)'
	chmod -R u+w,a+rX '$(DESTDIR)$(defectsdir)'
	rm -f '$(DESTDIR)$(defectsdir)/Makefile.mk'

uninstall-local: uninstall-defects
uninstall-defects:
	rm -rf '$(DESTDIR)$(defectsdir)'

.PHONY: install-defects uninstall-defects
