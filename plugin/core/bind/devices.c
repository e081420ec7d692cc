#include "core/bind/devices.h"

#include <string.h>
#include <strings.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/base/words.h"

bool devices_are_per_task(const struct device_view *view)
{
	return view->local_ranks > 1 && view->visible && *view->visible &&
	       !strchr(view->visible, ',');
}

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
	return renumbered ? gpus : first_gpus(arena, machine->gpu_count);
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

struct devices devices_choose(struct arena *arena, const struct machine *machine,
			      const struct device_view *view)
{
	struct numbers numbered = enumerated(arena, machine, view);
	struct words visible = words_split(arena, view->visible, ", ");
	struct devices devices = { .own = (size_t)view->local_rank };

	if (devices_are_per_task(view) && visible.count) {
		long gpu = find_gpu(machine, &numbered, visible.items[0]);

		/* The other tasks' GPUs are hidden, so leave room for a task on each. */
		if (gpu >= 0)
			return (struct devices){ first_gpus(arena, machine->gpu_count),
						 (size_t)gpu };
		visible.count = numbered.count = 0;
	}
	for (size_t rank = 0; rank < (size_t)view->local_ranks; rank++) {
		long gpu = rank < numbered.count && !visible.count ? numbered.items[rank] : -1;

		if (rank < visible.count)
			gpu = find_gpu(machine, &numbered, visible.items[rank]);
		numbers_add(arena, &devices.gpus, gpu);
	}
	return devices;
}
