libsuite_la_SOURCES += %D%/case_task.c %D%/case_task.h %D%/registry.c %D%/rule.h \
	%D%/variant.c %D%/variant.h

update-rules: matchbench$(EXEEXT)
	./matchbench certify --rules >$(srcdir)/docs/rules.md
.PHONY: update-rules
