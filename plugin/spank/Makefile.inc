SPANK_FILES = \
	plugin/spank/allocator.c \
	plugin/spank/client.c \
	plugin/spank/client.h \
	plugin/spank/dispatch.c \
	plugin/spank/explain.c \
	plugin/spank/explain.h \
	plugin/spank/internals.h \
	plugin/spank/job_script.c \
	plugin/spank/job_script.h \
	plugin/spank/locate.c \
	plugin/spank/locate.h \
	plugin/spank/node.c \
	plugin/spank/options.c \
	plugin/spank/options.def \
	plugin/spank/plugin.c \
	plugin/spank/plugin.h \
	plugin/spank/rehearse.c \
	plugin/spank/rehearse.h \
	plugin/spank/script_step.c \
	plugin/spank/script_step.h \
	plugin/spank/srun.c \
	plugin/spank/submit.c
# Every sbatch on the site loads this, so it is mapped in as few pieces as can be.
SPANK_LINK = $(MODULE_LINK) $(YAML_LIBS) -Wl,-z,noseparate-code \
	-Wl,--version-script=$(srcdir)/plugin/spank/spank.map

if WITH_SLURM
noinst_LTLIBRARIES += libspank.la
libspank_la_SOURCES = $(SPANK_FILES)
libspank_la_LIBADD = libtask.la libquery.la libcore.la

plugin_LTLIBRARIES += spank_smoe.la
spank_smoe_la_SOURCES = plugin/spank/internals.c
spank_smoe_la_LIBADD = libspank.la
spank_smoe_la_LDFLAGS = $(SPANK_LINK)
endif

EXTRA_DIST += plugin/spank/spank.map
