/* The admin's site file. A zeroed struct site is a site without one. */
#ifndef SMOE_SITE_H
#define SMOE_SITE_H

#include "core/flags/release.h"
#include "core/recipe/catalog.h"

#define DEFAULT_MAX_SEGMENT 16

enum gpu_request {
	GPU_REQUEST_PER_NODE,
	GPU_REQUEST_GRES,
	GPU_REQUEST_NONE
};

enum segment_choice {
	SEGMENT_LARGEST,
	SEGMENT_SMALLEST,
	SEGMENT_NONE
};

/* One kind of node in a partition that has several. A text that the file leaves out is NULL. */
struct node_type {
	const char *name; /* in lower case; for nodes with GPUs, the GPU's */
	long gpus_per_node;
	const char *gres_type;
	const char *feature;
	struct words nodes; /* sorted, for words_contain_sorted() */
};

/* A zeroed partition has every default. */
struct partition {
	const char *name;
	const char *gpu; /* in lower case; may be a GPU that smoe does not know; NULL if unsaid */
	long gpus_per_node; /* 0 if unsaid */
	bool no_gpus;	    /* gpus_per_node: 0 */
	enum gpu_request gpu_request;
	bool shared_nodes; /* whole_nodes: no */
	const char *mem;   /* --mem for whole nodes, or "none"; NULL for 0 */
	enum segment_choice segment;
	long max_segment;	     /* 0 for DEFAULT_MAX_SEGMENT */
	unsigned release;	     /* of Megatron-LM; 0 if unsaid */
	unsigned bridge;	     /* the same of Megatron-Bridge */
	struct words nvlink_domains; /* one node list each */
	struct variables env;	     /* on top of the site's */
	struct variables locked_env;
	struct node_type *node_types;
	size_t node_type_count;
};

/* A list of globs. One that is not stated restricts nothing; an empty one allows nothing. */
struct globs {
	bool stated;
	struct words patterns;
};

struct conditions {
	struct globs partition;
	struct globs account;
	struct globs qos;
	struct globs user;
	struct globs group;
	struct globs reservation;
	long min_gpus;
};

struct policy {
	const char *name;
	struct conditions when;
	struct conditions *unless; /* any one of these exempts a job */
	size_t unless_count;
	bool require_recipe;
	struct globs allow_recipes;
	bool forbid_user_recipes;
	struct globs allow_set;
	struct globs allow_skip;
	bool has_max_gpus;
	long max_gpus;
	bool require_deterministic;
	bool forbid_forced_routing;
};

struct site {
	const char *path;   /* NULL without a file */
	unsigned warn_only; /* mode: warn */
	struct words recipe_dirs;
	struct variables env;
	struct variables locked_env;
	bool no_rehearsal;
	const char *default_partition;
	struct partition *partitions;
	size_t partition_count;
	struct policy *policies;
	size_t policy_count;
	bool names_users;  /* some policy goes by users */
	bool names_groups; /* some policy goes by Unix groups, which cost a look-up */
};

/* With `trust`, refuses a file or a recipe directory that other users could replace. */
bool site_load(struct arena *arena, const char *path, const struct trust *trust, struct site *site,
	       struct error *error);

/* The same for the default site file, which need not exist. */
bool site_load_optional(struct arena *arena, const char *path, const struct trust *trust,
			struct site *site, struct error *error);

bool site_from_document(struct arena *arena, const struct node *root, struct site *site,
			struct error *error);

/* A size such as 900G, in megabytes, which are also the unit of a bare number; -1 if it is none. */
long site_megabytes(const char *size);

/* For the rest, `site` may be NULL. */

/* The entry for one partition, else `default`, else the defaults. `name` may be NULL. */
const struct partition *site_partition(const struct site *site, const char *name);

/* Each partition of a comma-separated list, or the default; one NULL if neither is known. */
struct words site_partition_names(struct arena *arena, const struct site *site, const char *list);

/* The site's locked variables, with the partition's on top. */
struct variables site_locked_env(struct arena *arena, const struct site *site,
				 const struct partition *partition);

struct catalog site_catalog(const struct site *site, const char *data_dir,
			    const struct trust *trust);

#endif
