/* One run of `smoe doctor`: what is known so far, and what each check has found. */
#ifndef SMOE_DOCTOR_H
#define SMOE_DOCTOR_H

#include "core/base/finding.h"
#include "core/base/install.h"
#include "core/site/site.h"
#include "launcher/cluster/accounting.h"

enum doctor_check {
#define CHECK(id, name) CHECK_##id,
#include "launcher/doctor/checks.def"
#undef CHECK
};

/* Its strings are printable, and on one line each. */
struct doctor_result {
	const char *check;
	enum severity severity; /* a note is a check that passed */
	const char *message;
	const char *cure; /* a sentence; NULL for a note */
};

struct doctor {
	struct arena *arena;
	struct install install;
	struct cluster cluster;
	const char *plugin_site;   /* the site file that plugstack.conf leads to */
	bool plugin_site_is_guess; /* that file is only on the controller */
	const char *site_file;	   /* the one being checked: that, or the one from --site */
	struct site site;	   /* zeroed if it is absent or invalid */
	bool has_accounting;	   /* set if a policy needs it, and all of it could be read */
	struct accounting accounting;
	struct doctor_result *results;
	size_t result_count;
	bool failed; /* some result is an error */
};

/* Each adds a result. After the check come a cure, except for DOCTOR_OK, and a printf format. */
#define DOCTOR_ERROR(doctor, check, ...) doctor_add(doctor, check, SEVERITY_ERROR, __VA_ARGS__)
#define DOCTOR_WARN(doctor, check, ...) doctor_add(doctor, check, SEVERITY_WARNING, __VA_ARGS__)
#define DOCTOR_OK(doctor, check, ...) doctor_add(doctor, check, SEVERITY_NOTE, NULL, __VA_ARGS__)
void doctor_add(struct doctor *doctor, enum doctor_check check, enum severity severity,
		const char *cure, const char *format, ...) PRINTF_LIKE(5, 6);

/*
 * What follows `prefix` in a binary file, up to the next NUL. NULL if the prefix is not there or
 * the file cannot be read.
 *
 * The SPANK plugin holds a string that says which Slurm it was built for. It cannot be loaded
 * and asked: packages link it with -z now, against symbols that only Slurm's
 * programs have.
 */
const char *doctor_string_in(struct arena *arena, const char *path, const char *prefix);

/* Whether any of the shell-style patterns matches any of the names. */
bool doctor_matches_any(const struct words *patterns, const struct words *names);

/* "a, b, c", sorted and cut short with "and 7 more". */
const char *doctor_some_of(struct arena *arena, struct words names);

/* Call these in this order, since each fills in members that the next one reads. */
void doctor_plugstack(struct doctor *doctor);
void doctor_site(struct doctor *doctor, bool required);
void doctor_rehearsal(struct doctor *doctor);
void doctor_controller(struct doctor *doctor);
void doctor_accounts(struct doctor *doctor);
void doctor_policy_names(struct doctor *doctor);
void doctor_hardware(struct doctor *doctor);

/* The part of doctor_hardware() for a partition that has node_types. */
void doctor_node_types(struct doctor *doctor, const struct cluster_partition *real);

/* A site file to start from. */
const char *doctor_suggest(struct arena *arena, const struct cluster *cluster);

/* Its lines for `node_types`. NULL if Slurm offers no way to ask for some kind of GPU node. */
const char *doctor_suggest_types(struct arena *arena, const struct cluster_nodes *nodes);

#endif
