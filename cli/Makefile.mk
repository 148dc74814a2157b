matchbench_SOURCES += %D%/accept.c %D%/accept_print.c %D%/accept_print.h \
	%D%/bench.c %D%/bench_table.c %D%/bench_table.h %D%/certify.c \
	%D%/certify_print.c %D%/certify_print.h %D%/command.h %D%/compare.c %D%/environment.c \
	%D%/environment.h %D%/figures.c %D%/figures.h %D%/info.c %D%/main.c %D%/options.c \
	%D%/options.h %D%/rank.c %D%/report.c %D%/run.c %D%/selftest.c %D%/shared.c %D%/shared.h \
	%D%/terminal.c %D%/terminal.h %D%/advise.c %D%/advise_cost.c %D%/advise_cost.h \
	%D%/certify_setup.c %D%/certify_setup.h %D%/certify_summary.c %D%/certify_summary.h \
	%D%/certify_target.c %D%/certify_target.h %D%/judge_again.c %D%/judge_again.h
matchbench_SOURCES += %D%/comparing.c %D%/comparing.h %D%/trend.c

completiondir = $(datadir)/bash-completion/completions
completion_DATA = %D%/completion/matchbench

# The manual pages come from the program's help, so a cross-build has none.
noinst_DATA = man/pages.stamp
man/pages.stamp: matchbench$(EXEEXT) $(srcdir)/man/from-help
	$(AM_V_GEN)$(MKDIR_P) man && if ./matchbench --version >/dev/null 2>&1; then \
		bash $(srcdir)/man/from-help ./matchbench man; fi && touch $@
.PHONY: install-pages uninstall-pages
install-data-local: install-pages
install-pages: man/pages.stamp
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man1'
	for page in man/matchbench*.1; do \
		test ! -f $$page || $(INSTALL_DATA) $$page '$(DESTDIR)$(mandir)/man1' || exit; done
uninstall-local: uninstall-pages
uninstall-pages:
	rm -f '$(DESTDIR)$(mandir)/man1'/matchbench*.1
CLEANFILES += man/pages.stamp man/matchbench*.1

EXTRA_DIST += $(completion_DATA) man/from-help
