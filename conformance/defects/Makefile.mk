# The whole folder is shipped and installed, so a new entry or reproducer needs no line here.
EXTRA_DIST += %D%
defectsdir = $(pkgdatadir)/defects

install-data-local: install-defects
install-defects:
	$(MKDIR_P) '$(DESTDIR)$(defectsdir)'
	find $(srcdir)/%D% -maxdepth 1 -type f ! -name Makefile.mk \
		-exec $(INSTALL_DATA) {} '$(DESTDIR)$(defectsdir)' ';'

uninstall-local: uninstall-defects
uninstall-defects:
	rm -rf '$(DESTDIR)$(defectsdir)'

.PHONY: install-defects uninstall-defects
