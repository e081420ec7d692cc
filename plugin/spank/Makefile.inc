SPANK_FILES = \
	plugin/spank/allocator.c \
	plugin/spank/client.c \
	plugin/spank/client.h \
	plugin/spank/dispatch.c \
	plugin/spank/geometry.c \
	plugin/spank/internals.h \
	plugin/spank/landing.c \
	plugin/spank/landing.h \
	plugin/spank/node.c \
	plugin/spank/options.c \
	plugin/spank/plugin.c \
	plugin/spank/plugin.h \
	plugin/spank/srun.c \
	plugin/spank/submit.c
# Every sbatch on the site loads this, so it is mapped in as few pieces as can be.
SPANK_LINK = $(MODULE_LINK) $(PLUGIN_YAML_LIBS) -Wl,-z,noseparate-code -Wl,--gc-sections \
	-Wl,--version-script=$(srcdir)/plugin/spank/spank.map

if WITH_SLURM
noinst_LTLIBRARIES += libspank.la
libspank_la_SOURCES = $(SPANK_FILES)
libspank_la_LIBADD = libbinder.la libcore.la

plugin_LTLIBRARIES += spank_smoe.la
spank_smoe_la_SOURCES = plugin/spank/internals.c
spank_smoe_la_LIBADD = libspank.la
spank_smoe_la_LDFLAGS = $(SPANK_LINK)
endif

EXTRA_DIST += plugin/spank/spank.map
