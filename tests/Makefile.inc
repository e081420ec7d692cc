EXTRA_DIST += tests/run tests/lint tests/layers tests/bench tests/cluster tests/el8 tests/guest tests/sizes tests/tools tests/upgrade tests/lib tests/fixtures
EXTRA_DIST += tests/launcher tests/slurm tests/numa tests/packaging

if HAVE_CMOCKA
check_LTLIBRARIES += tests/unit/libsupport.la
tests_unit_libsupport_la_SOURCES = tests/unit/support.c tests/unit/support.h
tests_unit_libsupport_la_SOURCES += tests/unit/megatron_support.c tests/unit/megatron_support.h
tests_unit_libsupport_la_SOURCES += tests/unit/command_support.c tests/unit/command_support.h
tests_unit_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) -DSOURCE_DIR='"$(abs_srcdir)"'

# Each unit test is one file, built with these.
LDADD = tests/unit/libsupport.la liblauncher.la libadmission.la libquery.la libcore.la $(YAML_LIBS) $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/audit_test
check_PROGRAMS += tests/unit/arguments_test
check_PROGRAMS += tests/unit/catalog_test
check_PROGRAMS += tests/unit/env_test
check_PROGRAMS += tests/unit/field_test
check_PROGRAMS += tests/unit/fixes_test
check_PROGRAMS += tests/unit/flag_rules_test
check_PROGRAMS += tests/unit/frozen_test
check_PROGRAMS += tests/unit/manual_test
check_PROGRAMS += tests/unit/memory_test
check_PROGRAMS += tests/unit/one_judge_test
check_PROGRAMS += tests/unit/oracle_test
check_PROGRAMS += tests/unit/peaks_test
check_PROGRAMS += tests/unit/fit_test
check_PROGRAMS += tests/unit/ranks_test
check_PROGRAMS += tests/unit/import_test
check_PROGRAMS += tests/unit/shrink_test
check_PROGRAMS += tests/unit/overrides_test
check_PROGRAMS += tests/unit/request_test
check_PROGRAMS += tests/unit/rules_test
check_PROGRAMS += tests/unit/segment_test
check_PROGRAMS += tests/unit/process_test
check_PROGRAMS += tests/unit/pattern_test
check_PROGRAMS += tests/unit/files_test
check_PROGRAMS += tests/unit/text_test
check_PROGRAMS += tests/unit/devices_test
check_PROGRAMS += tests/unit/step_test
check_PROGRAMS += tests/unit/site_copy_test
check_PROGRAMS += tests/unit/site_test
check_PROGRAMS += tests/unit/policy_test
check_PROGRAMS += tests/unit/site_cache_test
check_PROGRAMS += tests/unit/slurm_request_test
check_PROGRAMS += tests/unit/admission_test
check_PROGRAMS += tests/unit/hardware_test
endif

include tests/slurm/plugins/Makefile.inc

TESTS = $(check_PROGRAMS)

.PHONY: test-programs
test-programs: $(check_PROGRAMS) $(check_LTLIBRARIES) docs/tables$(EXEEXT)

# What clang-tidy needs to read any C file of the project, one argument a line.
.PHONY: print-lint-flags
print-lint-flags:
	@printf '%s\n' $(DEFS) $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) $(LUA_CFLAGS) $(BASE_CFLAGS) \
		-DSOURCE_DIR='"$(abs_srcdir)"' | sed 's/^/lint-flag /'
