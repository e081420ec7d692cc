noinst_LTLIBRARIES += libtask.la
libtask_la_SOURCES = plugin/task/setup.c plugin/task/setup.h
libtask_la_LIBADD = libbinder.la
