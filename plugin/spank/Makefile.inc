# Every sbatch and every step on the site loads the stub, so these are mapped in as few pieces as
# can be. All three link the engine, and the linker keeps only what each calls.
SPANK_LINK = $(MODULE_LINK) -Wl,-z,noseparate-code
SPANK_MODULE_LINK = $(SPANK_LINK) $(YAML_LIBS) -Wl,--version-script=$(srcdir)/plugin/spank/module.map

if WITH_SLURM
# What more than one of the three needs. A test builds internals.c in a second way, so it stays out.
noinst_LTLIBRARIES += libspank.la
libspank_la_SOURCES = \
	plugin/spank/command_line.c \
	plugin/spank/command_line.h \
	plugin/spank/explain.c \
	plugin/spank/explain.h \
	plugin/spank/internals.h \
	plugin/spank/locate.c \
	plugin/spank/locate.h \
	plugin/spank/open_site.c \
	plugin/spank/open_site.h \
	plugin/spank/options.c \
	plugin/spank/options.def \
	plugin/spank/options.h \
	plugin/spank/plugin.h
libspank_la_LIBADD = libtask.la libquery.la libcore.la

plugin_LTLIBRARIES += spank_smoe.la
spank_smoe_la_SOURCES = \
	plugin/spank/dispatch.c \
	plugin/spank/internals.c \
	plugin/spank/stub.h \
	plugin/spank/stub_client.c \
	plugin/spank/stub_module.c \
	plugin/spank/stub_node.c
spank_smoe_la_LIBADD = libspank.la
spank_smoe_la_LDFLAGS = $(SPANK_LINK) -Wl,--version-script=$(srcdir)/plugin/spank/spank.map

noinst_LTLIBRARIES += libclient.la
libclient_la_SOURCES = \
	plugin/spank/allocator.c \
	plugin/spank/client.c \
	plugin/spank/client.h \
	plugin/spank/client_module.c \
	plugin/spank/job_script.c \
	plugin/spank/job_script.h \
	plugin/spank/rehearse.c \
	plugin/spank/rehearse.h \
	plugin/spank/script_step.c \
	plugin/spank/script_step.h \
	plugin/spank/srun.c \
	plugin/spank/step_record.c \
	plugin/spank/step_record.h \
	plugin/spank/submit.c

module_LTLIBRARIES += client.la
client_la_SOURCES = plugin/spank/internals.c
client_la_LIBADD = libclient.la libspank.la
client_la_LDFLAGS = $(SPANK_MODULE_LINK)

module_LTLIBRARIES += node.la
node_la_SOURCES = plugin/spank/internals.c plugin/spank/node.c
node_la_LIBADD = libspank.la
node_la_LDFLAGS = $(SPANK_MODULE_LINK)
endif

EXTRA_DIST += plugin/spank/module.map plugin/spank/spank.map
