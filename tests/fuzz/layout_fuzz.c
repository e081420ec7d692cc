/* The small languages: layout strings, hybrid patterns, moe_layer_freq, node and CPU lists. */
#include "core/base/hostlist.h"
#include "core/base/idset.h"
#include "tests/fuzz/support.h"

#define SHAPE "gpu=h100,gpus=64,pp=4,ep=8,experts=64,hidden=4096,heads=32,ffn=1024,mbs=1,gbs=256"
#define MAX_HOSTS_EXPANDED 1000

static void try_as(struct arena *arena, enum key_id id, const char *shape, const char *text)
{
	struct recipe *recipe = fuzz_recipe(arena, NULL, shape);
	struct error error;

	if (!recipe_assign(arena, recipe, id, text, NULL, &error))
		fuzz_message(arena, error.message);
	else
		fuzz_verdict(arena, recipe, (struct request){ 0 });
}

static void try_as_hosts(struct arena *arena, const char *text)
{
	struct words hosts = { 0 };
	struct words again = { 0 };
	struct error error;
	long count = 0;

	if (!hosts_count(text, &count, &error) || count > MAX_HOSTS_EXPANDED)
		return;
	promise(hosts_expand(arena, text, &hosts, &error) && hosts.count == (size_t)count);
	promise(hosts_expand(arena, hosts_compress(arena, &hosts), &again, &error));
	promise(text_equal(words_join(arena, &hosts, ","), words_join(arena, &again, ",")));
}

static void try_as_cpus(struct arena *arena, const char *text)
{
	struct idset set = { 0 };
	struct idset again;
	struct error error;

	idset_add_masks(&set, text);
	if (idset_parse(text, &set, &error))
		promise(idset_parse(idset_format(arena, &set), &again, &error) &&
			idset_equal(&set, &again));
}

void fuzz(struct arena *arena, const char *bytes, __attribute__((unused)) size_t length)
{
	try_as(arena, KEY_LAYOUT, SHAPE ",layers=8,mtp_layers=1", bytes);
	try_as(arena, KEY_HYBRID_PATTERN, SHAPE, bytes);
	try_as(arena, KEY_MOE_LAYER_FREQ, SHAPE ",layers=8", bytes);
	try_as_hosts(arena, bytes);
	try_as_cpus(arena, bytes);
}
