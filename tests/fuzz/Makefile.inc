EXTRA_DIST += tests/fuzz

# For tests/fuzz/run, which configures with clang and the sanitizers. A target that needs code from
# outside the engine names it in FUZZ_WITH_target.
tests/fuzz/%_fuzz: $(srcdir)/tests/fuzz/%_fuzz.c $(srcdir)/tests/fuzz/support.c libcore.la
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(LIBTOOL) --quiet --tag=CC --mode=link $(COMPILE) \
		-DSOURCE_DIR='"$(abs_srcdir)"' -fsanitize=fuzzer -o $@ $(FUZZ_WITH_$*) $^ $(YAML_LIBS)
