EXTRA_DIST += plugin/job_submit/job_submit.lua.in plugin/job_submit/module.map

if WITH_LUA
# Lua's symbols come from slurmctld: a second liblua in one process would corrupt the first.
module_LTLIBRARIES += controller.la
controller_la_SOURCES = \
	plugin/job_submit/fields.c \
	plugin/job_submit/fields.h \
	plugin/job_submit/module.c
controller_la_CPPFLAGS = $(AM_CPPFLAGS) $(LUA_CFLAGS)
controller_la_LIBADD = libcore.la $(YAML_LIBS)
controller_la_LDFLAGS = $(MODULE_LINK) -Wl,--version-script=$(srcdir)/plugin/job_submit/module.map
EXTRA_controller_la_DEPENDENCIES = plugin/job_submit/module.map

install-data-local: install-job-submit
uninstall-local: uninstall-job-submit
endif

# The paths go in now, since `make install` may be given another prefix than configure was.
.PHONY: install-job-submit uninstall-job-submit
install-job-submit:
	$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)"
	$(FILL_PATHS) $(srcdir)/plugin/job_submit/job_submit.lua.in \
		>"$(DESTDIR)$(pkgdatadir)/job_submit.lua.new"
	chmod 644 "$(DESTDIR)$(pkgdatadir)/job_submit.lua.new"
	mv -f "$(DESTDIR)$(pkgdatadir)/job_submit.lua.new" "$(DESTDIR)$(pkgdatadir)/job_submit.lua"

uninstall-job-submit:
	rm -f "$(DESTDIR)$(pkgdatadir)/job_submit.lua"
