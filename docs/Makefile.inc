# Every docs/man/NAME.SECTION.scd is a man page. A tarball carries them made, and needs no scdoc.
MAN_TEXTS = $(notdir $(wildcard $(srcdir)/docs/man/*.scd))
MAN_PAGES = $(MAN_TEXTS:%.scd=docs/man/%)
man1_MANS = $(filter %.1,$(MAN_PAGES))
man5_MANS = $(filter %.5,$(MAN_PAGES))
man8_MANS = $(filter %.8,$(MAN_PAGES))

# Under docs/, so that the README's links lead to them.
manualdir = $(docdir)/docs
MANUAL = $(addprefix docs/,$(notdir $(wildcard $(srcdir)/docs/*.md)))
manual_DATA = $(MANUAL)

EXTRA_DIST += $(MANUAL) $(MAN_PAGES) $(MAN_PAGES:%=%.scd) docs/ultra-ranks.svg docs/refresh
MAINTAINERCLEANFILES = $(MAN_PAGES)

all-local: $(MAN_PAGES)

$(MAN_PAGES): %: %.scd
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SCDOC) <$< >$@.new && mv $@.new $@ || { rm -f $@.new; false; }

# The reference tables are committed, so only `make manual` and the tests build their generator.
EXTRA_PROGRAMS = docs/tables
docs_tables_LDADD = libcore.la $(YAML_LIBS)
CLEANFILES += docs/tables$(EXEEXT)

.PHONY: manual
manual: docs/tables$(EXEEXT) smoe$(EXEEXT)
	$(srcdir)/docs/refresh .
