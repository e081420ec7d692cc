module_LTLIBRARIES += topology.la
topology_la_SOURCES = plugin/topology/topology.c plugin/topology/topology.h
topology_la_LIBADD = libcore.la $(HWLOC_LIBS)
topology_la_LDFLAGS = $(MODULE_LINK) -Wl,--version-script=$(srcdir)/plugin/topology/topology.map

noinst_LTLIBRARIES += libbinder.la
libbinder_la_SOURCES = plugin/topology/binder.c plugin/topology/binder.h

EXTRA_DIST += plugin/topology/topology.map
