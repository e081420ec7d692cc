EXTRA_DIST += plugin/job_submit/job_submit.lua.in plugin/job_submit/module.map

# The decisions, which need no Lua.
noinst_LTLIBRARIES += libadmission.la
libadmission_la_SOURCES = \
	plugin/job_submit/admin_comment.c \
	plugin/job_submit/admin_comment.h \
	plugin/job_submit/admission.c \
	plugin/job_submit/admission.h \
	plugin/job_submit/admission_update.c \
	plugin/job_submit/claim.c \
	plugin/job_submit/claim.h \
	plugin/job_submit/decision.c \
	plugin/job_submit/decision.h \
	plugin/job_submit/exposure.c \
	plugin/job_submit/exposure.h \
	plugin/job_submit/job_desc.h \
	plugin/job_submit/probe.h \
	plugin/job_submit/review.c \
	plugin/job_submit/review.h \
	plugin/job_submit/review_guards.c \
	plugin/job_submit/site_cache.c \
	plugin/job_submit/site_cache.h \
	plugin/job_submit/slurm_request.c \
	plugin/job_submit/slurm_request.h \
	plugin/job_submit/user_cache.c \
	plugin/job_submit/user_cache.h

if WITH_LUA
# Lua's symbols come from slurmctld: a second liblua in one process would corrupt the first.
module_LTLIBRARIES += controller.la
controller_la_SOURCES = \
	plugin/job_submit/association.c \
	plugin/job_submit/association.h \
	plugin/job_submit/fields.c \
	plugin/job_submit/fields.h \
	plugin/job_submit/module.c \
	plugin/job_submit/report.c \
	plugin/job_submit/report.h \
	plugin/job_submit/slurmctld.c \
	plugin/job_submit/slurmctld.h \
	plugin/job_submit/tables.c \
	plugin/job_submit/tables.h
controller_la_CPPFLAGS = $(AM_CPPFLAGS) $(LUA_CFLAGS)
controller_la_LIBADD = libadmission.la libcore.la $(YAML_LIBS)
# A look-up's thread may still be running when Slurm closes its Lua state, so the code must stay.
controller_la_LDFLAGS = $(MODULE_LINK) -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/plugin/job_submit/module.map
EXTRA_controller_la_DEPENDENCIES = plugin/job_submit/module.map

INSTALL_MORE += install-job-submit
UNINSTALL_MORE += uninstall-job-submit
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
