/* One run of `smoe doctor`: what is known so far, and what each check has found. */
#ifndef SMOE_DOCTOR_EXAM_H
#define SMOE_DOCTOR_EXAM_H

#include "core/base/install.h"
#include "core/rules/findings.h"
#include "core/site/site.h"
#include "launcher/doctor/cluster.h"

struct exam {
	struct arena *arena;
	struct install install;
	struct cluster cluster;
	const char *plugin_site;  /* the site file that plugstack.conf leads to */
	const char *site_file;	  /* the one under examination */
	struct site site;	  /* zeroed if it is absent or invalid */
	struct findings findings; /* a note is a check that passed; `cure` is a sentence */
};

/* `cure` is NULL for a note. */
void exam_find(struct exam *exam, const char *check, enum severity severity, const char *cure,
	       const char *format, ...) PRINTF_LIKE(5, 6);

bool exam_matches_any(const struct words *patterns, const struct words *names);

/* In this order: each leaves in the exam what the next needs. */
void exam_plugstack(struct exam *exam);
void exam_site(struct exam *exam, bool required);
void exam_controller(struct exam *exam);
void exam_hardware(struct exam *exam);

/* A site file to start from. */
const char *exam_suggest(struct arena *arena, const struct cluster *cluster);

#endif
