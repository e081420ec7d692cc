/*
 * torch.save() writes a zip archive whose members are stored as they are, so a pickle is read where
 * it lies. Up to Megatron-LM 0.18 the arguments have a file of their own. Since 0.19 that archive
 * is among the small objects with which rank 0 starts its shards.
 */
#include "launcher/files/saved_state.h"

#include <endian.h>
#include <string.h>
#include <sys/mman.h>

#include "core/base/number.h"
#include "core/base/text.h"
#include "launcher/import/run_config.h"
#include "launcher/import/settings.h"
#include "launcher/import/source.h"

#define ARGUMENTS_CLASS "cargparse\nNamespace\n"
#define PICKLE_START "\x80\x02"
#define BYTES_SEARCHED (16L << 20)
#define MAX_BYTES_BEFORE_ARGUMENTS 4096
#define MAX_SETTINGS 4096
#define MAX_ITEMS 8192 /* in all their lists */

#define FIRST_TENSOR "/data/0"
#define ZIP_HEADER "PK\3\4"
#define ZIP_NAME_LENGTH_AT 26
#define ZIP_NAME_AT 30

static const struct {
	const char *name;
	bool is_since_019;
} files[] = {
	{ "common.pt", false },
	{ "__0_0.distcp", true },
	{ "__0_1.distcp", true },
	{ "__0_2.distcp", true },
	{ "__0_3.distcp", true },
	{ "mp_rank_00/model_optim_rng.pt", false },
	{ "mp_rank_00_000/model_optim_rng.pt", false },
	{ "mp_rank_00_000_000/model_optim_rng.pt", false },
};

static const struct pickled *find_state(struct arena *arena, const char *bytes, size_t length)
{
	const char *class = memmem(bytes, (size_t)number_min((long)length, BYTES_SEARCHED),
				   ARGUMENTS_CLASS, strlen(ARGUMENTS_CLASS));

	for (long back = 0; class && back <= number_min(class - bytes, MAX_BYTES_BEFORE_ARGUMENTS);
	     back++) {
		const char *start = class - back;

		if (memcmp(start, PICKLE_START, strlen(PICKLE_START)) != 0)
			continue;
		const struct pickled *state =
			pickle_read(arena, start, length - (size_t)(start - bytes));

		if (state && state->kind == PICKLE_LIST && state->count == 1)
			return state->items[0];
		return state;
	}
	return NULL;
}

bool saved_state_parse(struct arena *arena, const char *bytes, size_t length,
		       struct saved_state *state)
{
	const struct pickled *root = find_state(arena, bytes, length);
	const struct pickled *arguments = pickle_get(root, "args");
	const struct pickled *formats = pickle_get(root, "content_metadata");
	size_t items_left = MAX_ITEMS;

	*state = (struct saved_state){ 0 };
	if (!arguments || arguments->kind != PICKLE_OBJECT || arguments->count / 2 > MAX_SETTINGS)
		return false;
	state->arguments = arguments;
	state->schedule = pickle_get(root, "opt_param_scheduler");
	state->sharding = pickle_print(arena, pickle_get(formats, "distrib_optim_sharding_type"));
	for (size_t i = 0; i + 1 < arguments->count; i += 2) {
		const char *name = arguments->items[i]->text;
		const struct pickled *value = arguments->items[i + 1];

		/* One long list may be the value of every setting. */
		if (value->count > items_left)
			continue;
		items_left -= value->count;
		struct variable setting = { name, pickle_print(arena, value), name };

		if (setting.name && setting.value)
			APPEND(arena, state->settings.items, state->settings.count, setting);
	}
	return state->settings.count > 0;
}

static bool read_bridges(struct arena *arena, const char *path, struct saved_state *state)
{
	struct run_config config;
	struct source source;
	struct error error;

	if (!source_read(arena, path, &source, &error) ||
	    !run_config_read(arena, source.root, &config, &error))
		return false;
	state->settings = config.settings;
	if (settings_get(&config.settings, "dist_ckpt_optim_fully_reshardable"))
		state->sharding = "fully_reshardable";
	/* Releases without this field have other formats. */
	else if (variables_find(&config.settings, "dist_ckpt_optim_fully_reshardable"))
		state->sharding = "dp_reshardable";
	return true;
}

bool saved_state_read(struct arena *arena, const char *directory, struct saved_state *state)
{
	const char *config = path_from(arena, directory, RUN_CONFIG_FILE);

	*state = (struct saved_state){ 0 };
	if (file_exists(config)) {
		state->is_since_019 = !file_exists(path_from(arena, directory, files[0].name));
		return read_bridges(arena, config, state);
	}
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		size_t length = 0;
		char *bytes = file_map(path_from(arena, directory, files[i].name), &length);

		if (!bytes)
			continue;
		bool found = saved_state_parse(arena, bytes, length, state);

		munmap(bytes, length);
		state->is_since_019 = files[i].is_since_019;
		if (found || !files[i].is_since_019)
			return found;
	}
	return false;
}

/* The step is the first of its tensors. */
long saved_state_bridge_step(const char *bytes, size_t length)
{
	const char *end = bytes + length;

	for (const char *at = bytes;
	     (at = memmem(at, (size_t)(end - at), ZIP_HEADER, strlen(ZIP_HEADER))) &&
	     end - at >= ZIP_NAME_AT;
	     at++) {
		uint16_t lengths[2]; /* of its name, and of the padding after that */
		uint64_t step = 0;

		memcpy(lengths, at + ZIP_NAME_LENGTH_AT, sizeof(lengths));
		size_t name_end = ZIP_NAME_AT + (size_t)le16toh(lengths[0]);
		size_t data = name_end + le16toh(lengths[1]);

		if (data + sizeof(step) > (size_t)(end - at) ||
		    memcmp(at + name_end - strlen(FIRST_TENSOR), FIRST_TENSOR,
			   strlen(FIRST_TENSOR)) != 0)
			continue;
		memcpy(&step, at + data, sizeof(step));
		return number_max((long)le64toh(step), -1);
	}
	return -1;
}
