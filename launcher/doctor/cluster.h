/* What Slurm's own commands say about the running cluster. The launcher links none of Slurm. */
#ifndef SMOE_DOCTOR_CLUSTER_H
#define SMOE_DOCTOR_CLUSTER_H

#include "core/base/error.h"
#include "core/base/words.h"

struct cluster_partition {
	const char *name;
	bool is_default;
	struct words nodes;
	long fewest_gpus; /* on one node */
	long most_gpus;
	const char *gpu_type; /* NULL unless all its GPUs have the same */
};

struct cluster {
	struct arena *arena;
	const char *release; /* of this machine's commands, as "24.11"; NULL without Slurm */
	bool running;	     /* else only slurm.conf was read, and there are no partitions */
	const char *config_file;
	struct words settings; /* lines of "Key = Value" */
	struct cluster_partition *partitions;
	size_t partition_count;
	struct words blocks; /* the node list of each block of topology/block */
};

/* Fails, with whatever could be learnt filled in, unless the controller answers. */
bool cluster_survey(struct arena *arena, struct cluster *cluster, struct error *error);

/* NULL if it is unset. */
const char *cluster_setting(const struct cluster *cluster, const char *key);

/* A plugin's file: `name` itself if that is a path, else from PluginDir. NULL if there is none. */
const char *cluster_find_plugin(const struct cluster *cluster, const char *name);

#endif
