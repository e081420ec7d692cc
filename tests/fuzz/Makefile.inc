EXTRA_DIST += tests/fuzz

# For tests/fuzz/run, which configures with clang and the sanitizers.
tests/fuzz/%_fuzz: $(srcdir)/tests/fuzz/%_fuzz.c $(srcdir)/tests/fuzz/support.c liblauncher.la \
		libadmission.la libquery.la libcore.la
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(LIBTOOL) --quiet --tag=CC --mode=link $(COMPILE) \
		-DSOURCE_DIR='"$(abs_srcdir)"' -fsanitize=fuzzer -o $@ $^ $(YAML_LIBS)
