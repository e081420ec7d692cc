noinst_LTLIBRARIES += libquery.la
libquery_la_SOURCES = plugin/query/query.c plugin/query/query.h
libquery_la_SOURCES += plugin/query/rows.c plugin/query/rows.h
