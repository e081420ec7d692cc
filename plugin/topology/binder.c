#include "topology/binder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/install.h"
#include "core/base/limits.h"
#include "core/base/variables.h"

static const struct module_kind hwloc_module = { TOPOLOGY_MODULE, TOPOLOGY_SYMBOL,
						 TOPOLOGY_VERSION };

static struct binder unsafe_binder(struct arena *arena, const struct error *error)
{
	const char *problem = text_format(arena, "%s (tell your admin)", error->message);

	return (struct binder){ .problem = problem, .unsafe = true };
}

static struct binder open_binder(struct arena *arena, const char *module_dir, const char *xml,
				 const struct trust *trust)
{
	struct error error;
	struct opened_module opened =
		install_open_module(arena, module_dir, &hwloc_module, trust, &error);
	struct binder binder = { .module = opened.exported };

	if (opened.unsafe)
		return unsafe_binder(arena, &error);
	if (!binder.module) {
		binder.problem =
			text_format(arena, "cannot use smoe's hwloc module: %s", error.message);
		return binder;
	}
	binder.topology = binder.module->load(arena, xml, &binder.machine, &error);
	if (!binder.topology)
		binder.problem = arena_strdup(arena, error.message);
	return binder;
}

struct binder binder_open(struct arena *arena, const char *module_dir, const char *xml)
{
	return open_binder(arena, module_dir, xml, NULL);
}

struct binder binder_open_trusted(struct arena *arena, const char *module_dir, const char *xml,
				  const struct trust *trust)
{
	const char *file = xml;
	struct error error;

	/* The module takes hwloc's own variable in the place of `xml`. */
	if (!file)
		file = getenv("HWLOC_XMLFILE");
	if (file && !file_is_trusted(file, trust, &error))
		return unsafe_binder(arena, &error);
	return open_binder(arena, module_dir, xml, trust);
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
	if (granted < idset_count(&cpus) && masks && type && strstr(type, "mask_cpu") &&
	    idset_add_masks(&slurms, masks) && idset_overlaps(&cpus, &slurms) &&
	    (granted != cpu_count_cores(&binder->machine, &cpus) ||
	     idset_count(&slurms) >= granted))
		idset_intersect(&cpus, &slurms);
	return cpus;
}

/* The CPUs to share out. May leave the calling thread on all that its cgroup allows. */
static struct idset usable_cpus(const struct binder *binder, const struct bind_request *request,
				const struct idset *inherited)
{
	/* srun sets this for --hint=nomultithread too. */
	long threads = number_or(environ_get(request->environment, "SLURM_THREADS_PER_CORE"), 1,
				 LIMIT_SIZE, LIMIT_SIZE);
	struct idset cpus = *inherited;

	if (request->slurm_task)
		cpus = step_cpus(binder, request, inherited);
	return cpu_limit_threads(&binder->machine, &cpus, threads);
}

static struct devices find_devices(struct arena *arena, const struct binder *binder,
				   const struct bind_request *request, const struct idset *cpus)
{
	const char *const *environment = request->environment;
	struct device_view view = {
		.visible = environ_get(environment, "CUDA_VISIBLE_DEVICES"),
		.step_gpus = environ_get(environment, "SLURM_STEP_GPUS"),
		.permitted = permitted_gpus(arena, &binder->machine),
		.local_rank = request->local_rank,
		.local_ranks = request->local_ranks,
		.whole_step_gpus = request->whole_step_gpus,
		.cpu_masks = environ_get(environment, "SLURM_CPU_BIND_LIST"),
		.gpu_bind = environ_get(environment, "SLURM_TRES_BIND"),
		.cpus = cpus,
	};

	if (!view.gpu_bind)
		view.gpu_bind = environ_get(environment, "SLURM_GPU_BIND");
	return devices_choose(arena, &binder->machine, &view);
}

void binder_report_shares(const struct cpu_shares *shares, struct findings *findings)
{
	if (shares->unlocated)
		findings_add(findings, RULE_BINDING_LOCALITY,
			     "GPU locality is unknown (%s), so the cores are split evenly",
			     shares->unlocated);
	if (shares->distant_gpus.count)
		findings_add(
			findings, RULE_BINDING,
			"the job may use no CPU next to GPU %s, so distant cores stand in; ask "
			"for --exclusive, or for more CPUs",
			words_alternatives(findings->arena, &shares->distant_gpus));
	if (shares->crowded)
		findings_add(
			findings, RULE_BINDING,
			"there are more ranks than cores near their GPUs, so some share a core; "
			"ask for --exclusive, or for more CPUs");
	if (shares->few_cores && !shares->crowded && !shares->distant_gpus.count)
		findings_add(findings, RULE_FEW_CORES,
			     "a rank has %ld core%s, where its GPU's share of the node is "
			     "%ld; ask for --exclusive, or for --cpus-per-gpu=%ld",
			     shares->few_cores, plural(shares->few_cores), shares->fair_cores,
			     shares->fair_cores);
}

static const struct idset *share_cpus(const struct binder *binder,
				      const struct bind_request *request,
				      const struct devices *devices, const struct idset *cpus,
				      struct findings *findings)
{
	bool sized = environ_get(request->environment, "SLURM_CPUS_PER_TASK") != NULL;
	struct cpu_shares shares = cpu_share_out(findings->arena, &binder->machine, &devices->gpus,
						 cpus, request->mode, sized);

	binder_report_shares(&shares, findings);
	return shares.of_rank;
}

/* Slurm bound the memory next to the CPUs that it chose, and we have chosen others. */
static bool wants_local_memory(const struct bind_request *request)
{
	return !request->memory &&
	       text_equal(environ_get(request->environment, "SLURM_MEM_BIND_TYPE"), "local");
}

/* The nodes to bind memory to, or none. `cpus` is empty if those were not bound. */
static struct idset memory_for(const struct binder *binder, const struct bind_request *request,
			       const struct idset *cpus)
{
	if (request->memory)
		return binder->machine.memory_nodes;
	if (wants_local_memory(request) &&
	    !environ_get(request->environment, "SLURM_MEM_BIND_PREFER"))
		return cpu_memory_near(&binder->machine, cpus);
	return (struct idset){ 0 };
}

static const char *bind_memory(const struct binder *binder, const struct bind_request *request,
			       const struct idset *cpus, struct findings *findings)
{
	struct idset nodes = memory_for(binder, request, cpus);
	const char *list = idset_format(findings->arena, &nodes);

	if (!idset_count(&nodes)) {
		/* With --mem-bind=prefer,local, the kernel's default is what was asked for. */
		if (wants_local_memory(request) && idset_count(cpus))
			binder->module->bind_memory(binder->topology, NULL);
		return NULL;
	}
	if (binder->module->bind_memory(binder->topology, &nodes))
		return list;
	if (!request->local_rank)
		findings_add(findings, RULE_BINDING,
			     "cannot bind memory to nodes %s (%s), so its policy is unchanged",
			     list, strerror(errno));
	return NULL;
}

/* Returns the CPUs that the kernel applied, or none. */
static struct idset bind_cpus(const struct binder *binder, const struct bind_request *request,
			      struct bound *bound, struct findings *findings)
{
	const struct topology_module *module = binder->module;
	struct arena *arena = findings->arena;
	struct findings unsaid = { .arena = arena };
	struct idset inherited = binder->machine.allowed;
	struct findings *of_shares = &unsaid;
	struct idset applied;

	/* Every rank would say the same of the shares, so only the first does. */
	if (!request->rank)
		of_shares = findings;
	module->get_cpus(binder->topology, &inherited);
	struct idset usable = usable_cpus(binder, request, &inherited);
	struct devices devices = find_devices(arena, binder, request, &usable);
	const struct idset *shares = share_cpus(binder, request, &devices, &usable, of_shares);
	if (shares && module->bind_cpus(binder->topology, &shares[devices.own]) &&
	    module->get_cpus(binder->topology, &applied)) {
		long gpu = devices.gpus.items[devices.own];

		bound->cpus = idset_format(arena, &applied);
		if (gpu >= 0)
			bound->gpu = binder->machine.gpus[gpu].address;
		return applied;
	}
	if (shares)
		findings_add(findings, RULE_BINDING,
			     "cannot bind to CPUs %s (%s), so it runs unbound",
			     idset_format(arena, &shares[devices.own]), strerror(errno));
	else if (!request->local_rank)
		findings_add(findings, RULE_BINDING,
			     "the topology has none of the job's CPUs, so ranks run unbound");
	module->bind_cpus(binder->topology, &inherited);
	return (struct idset){ 0 };
}

static bool can_bind(const struct binder *binder, const struct bind_request *request,
		     struct findings *findings)
{
	bool wanted = request->mode != BIND_NONE && (request->cpus || request->memory);

	if (wanted && binder->problem && !request->local_rank)
		findings_add(findings, RULE_BINDING, "%s, so ranks run unbound", binder->problem);
	return wanted && binder->topology && request->local_rank < request->local_ranks;
}

struct bound binder_apply(const struct binder *binder, const struct bind_request *request,
			  struct findings *findings)
{
	struct bound bound = { .cuda_device = request->local_rank };
	struct idset cpus = { 0 };

	if (request->local_rank < request->local_ranks)
		bound.cuda_device =
			find_devices(findings->arena, binder, request, NULL).cuda_device;
	if (!can_bind(binder, request, findings))
		return bound;
	if (request->cpus)
		cpus = bind_cpus(binder, request, &bound, findings);
	bound.memory_nodes = bind_memory(binder, request, &cpus, findings);
	return bound;
}

/* Returns each rank's share, or NULL. */
static const struct idset *widen_launcher(const struct binder *binder,
					  const struct bind_request *request,
					  struct findings *findings)
{
	struct findings found = { .arena = findings->arena };
	struct idset inherited = binder->machine.allowed;

	binder->module->get_cpus(binder->topology, &inherited);
	struct idset usable = usable_cpus(binder, request, &inherited);
	if (!binder->module->bind_cpus(binder->topology, &usable)) {
		binder->module->bind_cpus(binder->topology, &inherited);
		return NULL;
	}
	if (wants_local_memory(request))
		bind_memory(binder, request, &usable, findings);
	struct devices devices = find_devices(findings->arena, binder, request, &usable);
	const struct idset *shares = share_cpus(binder, request, &devices, &usable, &found);
	if (!request->rank)
		findings_take(findings, &found, SEVERITY_WARNING);
	if ((long)devices.gpus.count != request->local_ranks)
		return NULL;
	return shares;
}

const char *binder_prepare_launcher(const struct binder *binder, const struct bind_request *request,
				    struct findings *findings)
{
	struct text text = { .arena = findings->arena };

	if (!can_bind(binder, request, findings))
		return "";
	const struct idset *shares = NULL;
	if (request->cpus)
		shares = widen_launcher(binder, request, findings);
	for (long rank = 0; rank < request->local_ranks; rank++) {
		struct rank_binding binding = { 0 };

		if (shares)
			binding.cpus = shares[rank];
		binding.memory_nodes = memory_for(binder, request, &binding.cpus);
		rank_binding_append(&text, &binding);
	}
	return text_string(&text);
}
