#include "topology/binder.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/bind/placement.h"

static bool open_module(struct arena *arena, const char *module_dir, const char *xml,
			struct binder *binder, struct error *error)
{
	const char *path = text_format(arena, "%s/" TOPOLOGY_MODULE, module_dir);
	/* It is never closed: hwloc's own plugins may outlive a topology. */
	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);

	*binder = (struct binder){ .module = library ? dlsym(library, TOPOLOGY_SYMBOL) : NULL };
	if (!binder->module)
		return error_set(error, "cannot load smoe's hwloc module: %s", dlerror());
	if (!text_equal(binder->module->version, PACKAGE_VERSION))
		return error_set(error,
				 "%s is from smoe %s, not " PACKAGE_VERSION "; reinstall smoe",
				 path, binder->module->version);
	binder->topology = binder->module->load(arena, xml, &binder->machine, error);
	return binder->topology != NULL;
}

struct binder binder_open(struct arena *arena, const char *module_dir, const char *xml)
{
	struct binder binder;
	struct error error;

	if (!open_module(arena, module_dir, xml, &binder, &error))
		binder.problem = arena_strdup(arena, error.message);
	return binder;
}

void binder_close(struct binder *binder)
{
	if (binder->topology)
		binder->module->release(binder->topology);
	binder->topology = NULL;
}

/* A device cgroup refuses access() as it does open(), which would wake the GPU. */
static const bool *permitted_gpus(struct arena *arena, const struct machine *machine)
{
	bool *permitted = arena_alloc(arena, machine->gpu_count, sizeof(*permitted));

	for (size_t i = 0; i < machine->gpu_count; i++)
		permitted[i] = machine->gpus[i].minor >= 0 &&
			       access(text_format(arena, "/dev/nvidia%ld", machine->gpus[i].minor),
				      R_OK) == 0;
	return permitted;
}

/*
 * The CPUs that the step's tasks may share. The kernel trims a request for all of them to the
 * cgroup's. Where the step has only part of the node, the masks that task/affinity gave its tasks
 * add up to that part, cgroup or not.
 */
static struct idset step_cpus(const struct binder *binder, const struct bind_request *request,
			      const struct idset *inherited)
{
	const char *masks = environ_get(request->environment, "SLURM_CPU_BIND_LIST");
	const char *type = environ_get(request->environment, "SLURM_CPU_BIND_TYPE");
	long granted = number_or(environ_get(request->environment, "SLURM_CPUS_ON_NODE"), 1,
				 LIMIT_SIZE, 0);
	struct idset cpus = { 0 };
	struct idset slurms = { 0 };

	for (size_t i = 0; i < binder->machine.cpu_count; i++)
		idset_add(&cpus, binder->machine.cpus[i].id);
	if (!binder->module->bind_cpus(binder->topology, &cpus) ||
	    !binder->module->get_cpus(binder->topology, &cpus))
		return *inherited;
	if (granted < idset_count(&cpus) && masks && type && text_after(type, "mask_cpu") &&
	    idset_add_masks(&slurms, masks) && idset_overlaps(&cpus, &slurms) &&
	    (granted != placement_cores(&binder->machine, &cpus) ||
	     idset_count(&slurms) >= granted))
		idset_intersect(&cpus, &slurms);
	return cpus;
}

static void bind_cpus(const struct binder *binder, const struct bind_request *request,
		      struct bound *bound, struct findings *findings)
{
	const struct topology_module *module = binder->module;
	const struct machine *machine = &binder->machine;
	struct arena *arena = findings->arena;
	struct findings unsaid = findings_for(arena, NULL);
	struct device_view view = {
		.visible = environ_get(request->environment, "CUDA_VISIBLE_DEVICES"),
		.step_gpus = environ_get(request->environment, "SLURM_STEP_GPUS"),
		.permitted = permitted_gpus(arena, machine),
		.local_rank = request->local_rank,
		.local_ranks = request->local_ranks,
	};
	struct devices devices = devices_choose(arena, machine, &view);
	struct idset inherited = machine->allowed;
	struct idset applied;

	module->get_cpus(binder->topology, &inherited);
	struct idset allowed =
		request->slurm_task ? step_cpus(binder, request, &inherited) : inherited;
	const struct idset *shares =
		placement_share(machine, &devices.gpus, &allowed, request->mode,
				request->rank ? &unsaid : findings);
	if (shares && module->bind_cpus(binder->topology, &shares[devices.own]) &&
	    module->get_cpus(binder->topology, &applied)) {
		long gpu = devices.gpus.items[devices.own];

		bound->cpus = idset_format(arena, &applied);
		bound->gpu = gpu < 0 ? NULL : machine->gpus[gpu].address;
		return;
	}
	if (shares)
		findings_add(findings, "binding", "cannot bind to CPUs %s (%s), so it runs unbound",
			     idset_format(arena, &shares[devices.own]), strerror(errno));
	else if (!request->local_rank)
		findings_add(findings, "binding",
			     "the topology has none of the job's CPUs, so ranks run unbound");
	module->bind_cpus(binder->topology, &inherited);
}

struct bound binder_apply(const struct binder *binder, const struct bind_request *request,
			  struct findings *findings)
{
	const struct idset *nodes = &binder->machine.memory_nodes;
	struct bound bound = { 0 };

	if (binder->problem && !request->local_rank)
		findings_add(findings, "binding", "%s, so ranks run unbound", binder->problem);
	if (!binder->topology || request->mode == BIND_NONE ||
	    request->local_rank >= request->local_ranks)
		return bound;
	if (request->cpus)
		bind_cpus(binder, request, &bound, findings);
	if (request->memory && binder->module->bind_memory(binder->topology, nodes))
		bound.memory_nodes = idset_format(findings->arena, nodes);
	else if (request->memory && !request->local_rank)
		findings_add(findings, "binding",
			     "cannot bind memory to nodes %s (%s), so its policy is unchanged",
			     idset_format(findings->arena, nodes), strerror(errno));
	return bound;
}
