#include "launcher/import/import.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/recipe/catalog.h"
#include "launcher/import/carry.h"
#include "core/command/command_rules.h"

#define MAX_SLIPS 2

struct importer {
	struct arena *arena;
	const struct node *places;
	struct imported *imported;
};

/* "FILE:LINE", or NULL. */
static const char *place_of(const struct importer *importer, const char *flag)
{
	const struct node *places = importer->places;

	for (size_t i = places ? places->count : 0; i-- > 0;)
		if (text_equal(places->entries[i].key->text, flag))
			return node_location(importer->arena, places->entries[i].key);
	return NULL;
}

static void object(const struct importer *importer, enum key_id id, const char *flag,
		   const char *cause)
{
	const char *place = place_of(importer, flag);

	importer->imported->problems[id] =
		text_format(importer->arena, "%s%s%s: %s", place ? place : "", place ? ": " : "",
			    text_excerpt(importer->arena, flag), cause);
}

/*
 * The rules skip a size of the model that they do not know. A parallel size would be taken for 1,
 * and the verdict would be about another job.
 */
static void explain_unreadable(const struct importer *importer, enum key_id id)
{
	struct flags *flags = &importer->imported->flags;
	const char *text = flags->unreadable[id];
	struct value value;
	struct error error;

	if (!strpbrk(text, "$`")) {
		value_parse(importer->arena, id, text, &value, &error);
		object(importer, id, flags->stated_by[id],
		       *text ? error.message : "needs a value after it");
	} else if (keys[id].section == SECTION_PARALLEL) {
		object(importer, id, flags->stated_by[id],
		       text_format(importer->arena,
				   "the layout depends on '%s', which has no value here; export it",
				   text_excerpt(importer->arena, text)));
	} else {
		recipe_assign(importer->arena, flags->recipe, id, "unspecified",
			      place_of(importer, flags->stated_by[id]), &error);
	}
}

static void explain_absent(const struct importer *importer, enum key_id id)
{
	static const char from_checkpoint[] = "--use-mp-args-from-checkpoint-args";

	if ((id == KEY_TP || id == KEY_PP) &&
	    flags_given(&importer->imported->flags, from_checkpoint))
		object(importer, id, from_checkpoint,
		       text_format(importer->arena, "only the checkpoint knows %s; add it",
				   keys[id].megatron));
}

/* A fork's flags pass as they are, so a misspelt size would otherwise be taken for one. */
static void look_for_slips(const struct importer *importer, enum key_id id)
{
	const struct flags *flags = &importer->imported->flags;
	const char *right = keys[id].megatron;

	for (size_t i = 0; right && i < flags->given.count; i++) {
		const char *written = flags->given.items[i].name;

		if (flag_find(written, NULL) != FLAG_COUNT ||
		    words_distance(written, right) > MAX_SLIPS)
			continue;
		object(importer, id, written,
		       text_format(importer->arena, "Megatron-LM has no such flag; write %s",
				   right));
		recipe_put(importer->arena, flags->recipe, id, (struct value){ 0 });
	}
}

static long stated_count(const struct importer *importer, const char *flag, const char *nemo_key,
			 long max)
{
	const struct node *node = node_get(importer->places, nemo_key);

	return number_or(node ? node->text : flags_given(&importer->imported->flags, flag), 1, max,
			 0);
}

/* torchrun's options and NeMo's trainer keys say how large the job is. */
static void read_size(const struct importer *importer)
{
	struct recipe *recipe = importer->imported->flags.recipe;
	struct arena *arena = importer->arena;
	long per_node =
		stated_count(importer, "--nproc-per-node", "trainer.devices", LIMIT_GPUS_PER_NODE);
	long nodes = stated_count(importer, "--nnodes", "trainer.num_nodes", LIMIT_GPUS);
	struct error error;

	if (per_node)
		recipe_assign(arena, recipe, KEY_GPUS_PER_NODE, text_format(arena, "%ld", per_node),
			      place_of(importer, "trainer.devices"), &error);
	if (per_node && nodes)
		recipe_assign(arena, recipe, KEY_GPUS, text_format(arena, "%ld", nodes * per_node),
			      place_of(importer, "trainer.num_nodes"), &error);
}

/* A recipe is taken to have a distributed optimizer, so one for a whole command must say if not. */
void import_settle_extent(struct arena *arena, struct recipe *recipe, enum extent extent)
{
	struct error error;

	recipe->extent = extent;
	if (extent >= EXTENT_LIKELY && !recipe_on(recipe, KEY_FSDP) &&
	    recipe->values[KEY_DISTRIBUTED_OPTIMIZER].state == VALUE_UNSET)
		recipe_assign(arena, recipe, KEY_DISTRIBUTED_OPTIMIZER, "no", "Megatron's default",
			      &error);
}

struct imported import_flags(struct arena *arena, const struct words *words,
			     const struct node *places)
{
	struct imported imported = { .flags = flags_read(arena, words) };
	const struct importer importer = { arena, places, &imported };
	struct flags *flags = &imported.flags;

	for (enum key_id id = 0; places && id < KEY_COUNT; id++)
		if (flags->stated_by[id])
			flags->recipe->values[id].location =
				place_of(&importer, flags->stated_by[id]);
	flags_assume_defaults(arena, flags);
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (flags->unreadable[id])
			explain_unreadable(&importer, id);
		else if (!flags->stated_by[id])
			explain_absent(&importer, id);
		if (keys[id].section == SECTION_PARALLEL && front_end_is_megatron(flags->front_end))
			look_for_slips(&importer, id);
	}
	read_size(&importer);
	import_settle_extent(arena, flags->recipe,
			     front_end_is_megatron(flags->front_end)
				     ? command_extent(arena, ENTRY_UNSAID, &flags->words)
				     : EXTENT_OPEN);
	carry_flags(arena, flags);
	return imported;
}

enum key_id import_unsettled(const struct imported *imported)
{
	enum key_id id = 0;

	while (id < KEY_COUNT &&
	       !(imported->problems[id] && imported->flags.recipe->values[id].state == VALUE_UNSET))
		id++;
	return id;
}

const char *import_name(struct arena *arena, const char *path, const char *usual)
{
	const char *directory = path_base(path_directory(arena, path));

	return comma_list_has(usual, path_base(path)) && *directory && *directory != '.'
		       ? directory
		       : catalog_stem(arena, path);
}
