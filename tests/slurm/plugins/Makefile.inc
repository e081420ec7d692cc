if WITH_SLURM
# -rpath makes libtool build a loadable module of something that is never installed.
check_LTLIBRARIES += tests/slurm/plugins/container.la
tests_slurm_plugins_container_la_SOURCES = tests/slurm/plugins/container.c
tests_slurm_plugins_container_la_LDFLAGS = $(MODULE_LINK) -rpath $(plugindir)

check_LTLIBRARIES += tests/slurm/plugins/hungry.la
tests_slurm_plugins_hungry_la_SOURCES = tests/slurm/plugins/hungry.c
tests_slurm_plugins_hungry_la_LDFLAGS = $(MODULE_LINK) -rpath $(plugindir)

# client.so as it would be on a Slurm that no longer exports its option table.
check_LTLIBRARIES += tests/slurm/plugins/blind.la
tests_slurm_plugins_blind_la_SOURCES = plugin/spank/internals.c
tests_slurm_plugins_blind_la_CPPFLAGS = $(AM_CPPFLAGS) -DOPTION_TABLE_SYMBOL='"no_such_table"'
tests_slurm_plugins_blind_la_LIBADD = libclient.la libspank.la
tests_slurm_plugins_blind_la_LDFLAGS = $(SPANK_MODULE_LINK) -rpath $(plugindir)
endif
