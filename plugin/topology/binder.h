/* Binding the calling process, for the plugin and for `smoe exec`. Links no hwloc itself. */
#ifndef SMOE_BINDER_H
#define SMOE_BINDER_H

#include "core/base/file.h"
#include "core/bind/cpu_share.h"
#include "core/bind/devices.h"
#include "core/bind/rank_binding.h"
#include "core/rules/rule.h"
#include "topology/topology.h"

/* Tells commands inside a job which file stands for the machine. */
#define TOPOLOGY_VARIABLE "SMOE_TOPOLOGY"

/* Tells them instead why the plugin would not load that file or the hwloc module. */
#define TOPOLOGY_UNSAFE_VARIABLE "SMOE_TOPOLOGY_UNSAFE"

/* A zeroed binder is closed. */
struct binder {
	const char *problem; /* why it could not be opened */
	bool unsafe;	     /* the problem is a file that other users could replace */
	const struct topology_module *module;
	struct hwloc_topology *topology;
	struct machine machine;
};

/* Reads the topology; `xml` may be NULL. After this nothing needs the host's files. */
struct binder binder_open(struct arena *arena, const char *module_dir, const char *xml);

/* The same for root, which loads neither the module nor `xml` if others could replace either. */
struct binder binder_open_trusted(struct arena *arena, const char *module_dir, const char *xml,
				  const struct trust *trust);

void binder_close(struct binder *binder);

/* Says how the shares fall short, if they do. */
void binder_report_shares(const struct cpu_shares *shares, struct findings *findings);

struct bind_request {
	enum bind_mode mode;
	bool cpus; /* false where the user's own binding stands */
	bool memory;
	bool slurm_task; /* Slurm may have narrowed the inherited mask to this one task */
	long rank;
	long local_rank;
	long local_ranks;
	const char *const *environment; /* the task's */
	const char *whole_step_gpus;	/* as in struct device_view */
};

struct bound {
	const char *cpus; /* as the kernel reports them; NULL if they were not bound */
	const char *memory_nodes;
	const char *gpu; /* NULL if unknown */
	long cuda_device;
};

/*
 * Never fatal. What failed goes to `findings` once for each node, and what is only less than ideal
 * once for the step, since the other nodes would say the same.
 */
struct bound binder_apply(const struct binder *binder, const struct bind_request *request,
			  struct findings *findings);

/*
 * For a task that forks `local_ranks` ranks: gives it all of the step's CPUs, where Slurm bound it
 * to fewer. Returns its ranks' bindings as rank_binding.h has them; "" if they are to have none.
 */
const char *binder_prepare_launcher(const struct binder *binder, const struct bind_request *request,
				    struct findings *findings);

#endif
