ACLOCAL_AMFLAGS = -I build-aux/m4

moduledir = $(libdir)/smoe
plugindir = $(libdir)/slurm

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/plugin \
	-DSMOE_PREFIX='"$(prefix)"' \
	-DSMOE_BIN_DIR='"$(bindir)"' \
	-DSMOE_DATA_DIR='"$(pkgdatadir)"' \
	-DSMOE_MODULE_DIR='"$(moduledir)"' \
	-DSMOE_PLUGIN_DIR='"$(plugindir)"' \
	-DSMOE_SITE_FILE='"$(sysconfdir)/smoe/site.yaml"' \
	-DSLURM_PREFIX='"$(SLURM_PREFIX)"' \
	$(YAML_CFLAGS) $(HWLOC_CFLAGS) $(JSON_CFLAGS) $(SECCOMP_CFLAGS) $(SLURM_CFLAGS)

# Slurm exports common names that would otherwise replace a plugin's own.
BASE_CFLAGS = -std=c11 -fvisibility=hidden
AM_CFLAGS = $(BASE_CFLAGS) $(WERROR) -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wundef -Wvla
# Each module keeps only the functions of the engine that it can call.
AM_CFLAGS += -ffunction-sections -fdata-sections
MODULE_LINK = -module -avoid-version -shared -Wl,--gc-sections
FILL_PATHS = sed -e 's|@''pkgdatadir@|$(pkgdatadir)|g' -e 's|@''moduledir@|$(moduledir)|g' \
	-e 's|@''plugindir@|$(plugindir)|g' -e 's|@''sysconfdir@|$(sysconfdir)|g'

bin_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
module_LTLIBRARIES =
plugin_LTLIBRARIES =
noinst_LTLIBRARIES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy .flake8 pyproject.toml .ci/run demo tests/upstream
dist_doc_DATA = README.md CHANGELOG.md
INSTALL_MORE =
UNINSTALL_MORE =

install-data-local: $(INSTALL_MORE)
uninstall-local: $(UNINSTALL_MORE)

include plugin/core/Makefile.inc
include plugin/topology/Makefile.inc
include plugin/task/Makefile.inc
include plugin/query/Makefile.inc
include plugin/spank/Makefile.inc
include plugin/job_submit/Makefile.inc
include launcher/Makefile.inc
include etc/Makefile.inc
include etc/packaging/Makefile.inc
include docs/Makefile.inc
include tests/Makefile.inc
include tests/fuzz/Makefile.inc

# Nothing links against the modules, so libtool's archives would only be litter.
install-data-hook:
	rm -f "$(DESTDIR)$(moduledir)"/*.la "$(DESTDIR)$(plugindir)/spank_smoe.la"

# A folder of ours that still holds something holds a site's file, and stays.
uninstall-hook:
	rm -f "$(DESTDIR)$(moduledir)"/*.so "$(DESTDIR)$(plugindir)/spank_smoe.so"
	find "$(DESTDIR)$(moduledir)" "$(DESTDIR)$(pkgdatadir)" "$(DESTDIR)$(docdir)" \
		-type d -empty -delete 2>/dev/null || true
