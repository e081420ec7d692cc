#include "core/bind/devices.h"

#include <string.h>
#include <strings.h>

#include "core/base/text.h"
#include "core/base/words.h"

static struct numbers first_gpus(struct arena *arena, size_t count)
{
	struct numbers gpus = { 0 };

	for (size_t i = 0; i < count; i++)
		numbers_add(arena, &gpus, (long)i);
	return gpus;
}

/* The GPUs that CUDA numbers from 0: a device cgroup hides the others and renumbers these. */
static struct numbers enumerated(struct arena *arena, const struct machine *machine,
				 const struct device_view *view)
{
	struct words visible = words_split(arena, view->visible, ", ");
	struct words granted = words_split(arena, view->step_gpus, ",");
	struct numbers gpus = { 0 };
	bool renumbered = false;

	for (size_t i = 0; view->permitted && i < machine->gpu_count; i++)
		if (view->permitted[i])
			numbers_add(arena, &gpus, (long)i);
	if (gpus.count)
		return gpus;
	/* With no device file to try, Slurm's own numbers show whether it renumbered. */
	for (size_t i = 0; i < visible.count; i++)
		renumbered |= number_or(visible.items[i], 0, (long)granted.count - 1, -1) >= 0 &&
			      !words_contain(&granted, visible.items[i]);
	for (size_t i = 0; renumbered && i < granted.count; i++)
		numbers_add(arena, &gpus,
			    number_or(granted.items[i], 0, (long)machine->gpu_count - 1, -1));
	if (renumbered)
		return gpus;
	return first_gpus(arena, machine->gpu_count);
}

/* An index, or a UUID, of which CUDA also takes the start. */
static long find_gpu(const struct machine *machine, const struct numbers *numbered,
		     const char *word)
{
	long index = number_or(word, 0, (long)numbered->count - 1, -1);

	if (index >= 0 && numbered->items)
		return numbered->items[index];
	for (size_t i = 0; text_after(word, "GPU-") && i < machine->gpu_count; i++)
		if (machine->gpus[i].uuid &&
		    strncasecmp(machine->gpus[i].uuid, word, strlen(word)) == 0)
			return (long)i;
	return -1;
}

static bool is_near(const struct machine_gpu *gpu, const char *cpu_mask)
{
	struct idset cpus = { 0 };

	return idset_add_masks(&cpus, cpu_mask) && idset_overlaps(&gpu->cpus, &cpus);
}

/* Under --gpu-bind=mask_gpu, how many of the node's earlier tasks have this task's mask. */
static long sharers_by_mask(const struct words *masks, size_t local_rank)
{
	long sharers = 0;

	for (size_t rank = 0; rank < local_rank; rank++)
		sharers += text_equal(masks->items[rank % masks->count],
				      masks->items[local_rank % masks->count]);
	return sharers;
}

/* Under --gpu-bind=closest, how many of them Slurm put on CPUs next to `gpu`. */
static long sharers_by_cpus(const struct words *masks, size_t local_rank,
			    const struct machine_gpu *gpu)
{
	long sharers = 0;

	for (size_t rank = 0; rank < local_rank; rank++)
		sharers += is_near(gpu, masks->items[rank]);
	return sharers;
}

/* The task's place among those that see the same GPUs, of which `gpu` is the first. */
static long place_among_sharers(struct arena *arena, const struct machine *machine,
				const struct device_view *view, long gpu)
{
	const char *listed = strstr(text_or_else(view->gpu_bind, ""), "mask_gpu:");
	struct words gpu_masks = words_split(arena, listed ? strchr(listed, ':') + 1 : NULL, ",");
	struct words cpu_masks = words_split(arena, view->cpu_masks, ",");
	size_t own = (size_t)view->local_rank;

	if (listed && gpu_masks.count && !strchr(listed, '*'))
		return sharers_by_mask(&gpu_masks, own);
	if (!listed && gpu >= 0 && own < cpu_masks.count &&
	    is_near(&machine->gpus[gpu], cpu_masks.items[own]))
		return sharers_by_cpus(&cpu_masks, own, &machine->gpus[gpu]);
	/* Assume that consecutive tasks share, as they do with a mask written MASK*N. */
	return view->local_rank;
}

/* Slurm numbers GPUs by address or by device file, so its list is taken only where both agree. */
static struct numbers listed_gpus(struct arena *arena, const struct machine *machine,
				  const char *list)
{
	struct numbers gpus = { 0 };
	struct idset listed;
	struct error error;

	if (!list || !idset_parse(list, &listed, &error))
		return gpus;
	for (size_t i = 0; i < machine->gpu_count; i++) {
		long minor = machine->gpus[i].minor;

		if (!idset_has(&listed, (unsigned)i))
			continue;
		if (minor >= 0 && !idset_has(&listed, (unsigned)minor))
			return (struct numbers){ 0 };
		numbers_add(arena, &gpus, (long)i);
	}
	return gpus;
}

static size_t position_of(const struct numbers *gpus, long gpu)
{
	size_t at = 0;

	while (at < gpus->count && gpus->items[at] != gpu)
		at++;
	return at;
}

/* The other tasks' GPUs are hidden. What matters is how many of them draw on the same cores. */
static void add_hidden_tasks(struct arena *arena, const struct machine *machine,
			     const struct device_view *view, long gpu, struct devices *devices)
{
	if (gpu < 0 || (view->cpus && idset_includes(&machine->gpus[gpu].cpus, view->cpus))) {
		for (long rank = 0; rank < view->local_ranks; rank++)
			numbers_add(arena, &devices->gpus, gpu);
		return;
	}
	devices->gpus = listed_gpus(arena, machine, view->whole_step_gpus);
	if ((long)devices->gpus.count != view->local_ranks ||
	    position_of(&devices->gpus, gpu) == devices->gpus.count) {
		/* Leave room for a task on each GPU that the step has cores for. */
		bool has_all = view->local_ranks >= (long)machine->gpu_count;

		devices->gpus = (struct numbers){ 0 };
		for (size_t i = 0; i < machine->gpu_count; i++)
			if (has_all || (long)i == gpu || !view->cpus ||
			    idset_overlaps(&machine->gpus[i].cpus, view->cpus))
				numbers_add(arena, &devices->gpus, (long)i);
	}
	devices->own = position_of(&devices->gpus, gpu);
}

struct devices devices_choose(struct arena *arena, const struct machine *machine,
			      const struct device_view *view)
{
	struct numbers numbered = enumerated(arena, machine, view);
	struct words visible = words_split(arena, view->visible, ", ");
	struct devices devices = { .own = (size_t)view->local_rank,
				   .cuda_device = view->local_rank };

	if (visible.count && (long)visible.count < view->local_ranks &&
	    (view->gpu_bind || divides((long)visible.count, view->local_ranks))) {
		long first = find_gpu(machine, &numbered, visible.items[0]);

		devices.cuda_device =
			place_among_sharers(arena, machine, view, first) % (long)visible.count;
		add_hidden_tasks(arena, machine, view,
				 find_gpu(machine, &numbered, visible.items[devices.cuda_device]),
				 &devices);
		return devices;
	}
	for (size_t rank = 0; rank < (size_t)view->local_ranks; rank++) {
		long gpu = -1;

		if (rank < numbered.count && !visible.count)
			gpu = numbered.items[rank];

		if (rank < visible.count)
			gpu = find_gpu(machine, &numbered, visible.items[rank]);
		numbers_add(arena, &devices.gpus, gpu);
	}
	return devices;
}
