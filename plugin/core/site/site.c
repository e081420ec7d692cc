#include "core/site/site.h"

#include <string.h>
#include <strings.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* One key of a map, on its way to the function that reads that kind of map. */
struct field {
	struct arena *arena;
	const struct entry *entry;
	struct error *error;
	const char *name; /* in lower case */
};

typedef bool read_field(const struct field *field, void *target);

static bool is(const struct field *field, const char *name)
{
	return text_equal(field->name, name);
}

static bool read_map(struct arena *arena, const struct node *map, const char *const *names,
		     read_field *read, void *target, struct error *error)
{
	struct words known = words_from(arena, names);

	if (!node_keys_distinct(map, error))
		return false;
	for (size_t i = 0; i < map->count; i++) {
		const struct entry *entry = &map->entries[i];
		struct field field = { arena, entry, error, text_lower(arena, entry->key->text) };

		if (!words_contain(&known, field.name)) {
			const char *hint = words_suggest(arena, &known, field.name);
			return entry_error(entry, error, "unknown key%s%s", *hint ? hint : "; use ",
					   *hint ? "" : words_alternatives(arena, &known));
		}
		if (!read(&field, target))
			return false;
	}
	return true;
}

/* Gives the position of the value among `names`. */
static bool read_choice(const struct field *field, const char *const *names, unsigned *choice)
{
	struct words known = words_from(field->arena, names);
	const char *text = NULL;

	if (!entry_text(field->entry, &text, field->error))
		return false;
	for (*choice = 0; *choice < known.count; ++*choice)
		if (strcasecmp(text, known.items[*choice]) == 0)
			return true;
	return entry_error(field->entry, field->error, "'%s' is not %s",
			   text_excerpt(field->arena, text),
			   words_alternatives(field->arena, &known));
}

static bool read_negated(const struct field *field, bool *off)
{
	bool on = false;
	bool ok = entry_switch(field->entry, &on, field->error);

	*off = !on;
	return ok;
}

static bool read_globs(const struct field *field, struct globs *globs)
{
	globs->stated = true;
	if (node_is_null(field->entry->value))
		return entry_error(
			field->entry, field->error,
			"has no value; list the names, write [] for none, or leave the key out");
	if (!entry_words(field->arena, field->entry, &globs->patterns, field->error))
		return false;
	/* No name has a comma, so such a pattern would match nothing and lift the policy. */
	for (size_t i = 0; i < globs->patterns.count; i++)
		if (strchr(globs->patterns.items[i], ','))
			return entry_error(field->entry, field->error,
					   "write several names as a list: [%s]",
					   text_excerpt(field->arena, globs->patterns.items[i]));
	return true;
}

/* Overrides are stored under each key's one spelling, so the policy must use it too. */
static bool read_allowed_keys(const struct field *field, struct globs *globs)
{
	if (!read_globs(field, globs))
		return false;
	for (size_t i = 0; i < globs->patterns.count; i++) {
		const char **pattern = &globs->patterns.items[i];
		enum key_id id = key_find(*pattern);

		if (id != KEY_COUNT) {
			*pattern = keys[id].name;
		} else if (strncasecmp(*pattern, "env.", strlen("env.")) == 0) {
			*pattern = text_format(field->arena, "env.%s", *pattern + strlen("env."));
		} else if (strpbrk(*pattern, "*?[")) {
			*pattern = text_lower(field->arena, *pattern);
		} else {
			struct words names = key_names(field->arena);
			const char *hint = words_suggest(field->arena, &names, *pattern);
			return entry_error(field->entry, field->error, "'%s' is no recipe key%s",
					   text_excerpt(field->arena, *pattern),
					   *hint ? hint : "; write a variable as env.NAME");
		}
	}
	return true;
}

static bool read_domains(const struct field *field, struct words *domains)
{
	long total = 0;

	if (!entry_words(field->arena, field->entry, domains, field->error))
		return false;
	for (size_t i = 0; i < domains->count; i++) {
		long count = 0;
		if (!hosts_count(domains->items[i], &count, field->error))
			return entry_error(field->entry, field->error, "%s", field->error->message);
		total += count;
	}
	return total <= LIMIT_HOSTS ||
	       entry_error(field->entry, field->error, "over the limit of %ld nodes", LIMIT_HOSTS);
}

static bool read_partition_field(const struct field *field, void *target)
{
	struct partition *partition = target;
	const struct entry *entry = field->entry;
	struct error *error = field->error;
	unsigned choice = 0;
	bool ok = false;

	if (is(field, "gpu")) {
		ok = entry_text(entry, &partition->gpu, error);
		partition->gpu = ok ? text_lower(field->arena, partition->gpu) : NULL;
	} else if (is(field, "gpus_per_node")) {
		ok = entry_number(entry, 0, LIMIT_GPUS_PER_NODE, &partition->gpus_per_node, error);
		partition->no_gpus = !partition->gpus_per_node;
	} else if (is(field, "gpu_request")) {
		ok = read_choice(field, NAMES("gpus-per-node", "gres", "none"), &choice);
		partition->gpu_request = choice;
	} else if (is(field, "segment")) {
		ok = read_choice(field, NAMES("largest", "smallest", "none"), &choice);
		partition->segment = choice;
	} else if (is(field, "whole_nodes")) {
		ok = read_negated(field, &partition->shared_nodes);
	} else if (is(field, "max_segment")) {
		ok = entry_number(entry, 1, LIMIT_SIZE, &partition->max_segment, error);
	} else if (is(field, "nvlink_domains")) {
		ok = read_domains(field, &partition->nvlink_domains);
	} else {
		ok = variables_read(field->arena, entry,
				    is(field, "env") ? &partition->env : &partition->locked_env,
				    error);
	}
	return ok;
}

static bool read_partitions(const struct field *field, struct site *site)
{
	const char *const *names =
		NAMES("gpu", "gpus_per_node", "gpu_request", "whole_nodes", "segment",
		      "max_segment", "nvlink_domains", "env", "locked_env");
	const struct node *map = field->entry->value;

	if (!entry_is_map(field->entry, field->error))
		return false;
	site->partition_count = map->count;
	site->partitions = arena_alloc(field->arena, map->count, sizeof(*site->partitions));
	for (size_t i = 0; i < map->count; i++) {
		site->partitions[i].name = map->entries[i].key->text;
		if (!entry_is_map(&map->entries[i], field->error) ||
		    !read_map(field->arena, map->entries[i].value, names, read_partition_field,
			      &site->partitions[i], field->error))
			return false;
	}
	return true;
}

static bool read_when_field(const struct field *field, void *target)
{
	struct policy *policy = target;

	if (is(field, "min_gpus"))
		return entry_number(field->entry, 0, LIMIT_GPUS, &policy->when.min_gpus,
				    field->error);
	return read_globs(field, is(field, "partition") ? &policy->when.partition
				 : is(field, "account") ? &policy->when.account
				 : is(field, "qos")	? &policy->when.qos
							: &policy->when.user);
}

static bool read_policy_field(const struct field *field, void *target)
{
	struct policy *policy = target;
	const struct entry *entry = field->entry;
	struct error *error = field->error;

	if (is(field, "name"))
		return entry_text(entry, &policy->name, error);
	if (is(field, "when"))
		return entry_is_map(entry, error) &&
		       read_map(field->arena, entry->value,
				NAMES("partition", "account", "qos", "user", "min_gpus"),
				read_when_field, policy, error);
	if (is(field, "require_recipe"))
		return entry_switch(entry, &policy->require_recipe, error);
	if (is(field, "require_deterministic"))
		return entry_switch(entry, &policy->require_deterministic, error);
	if (is(field, "allow_user_recipes"))
		return read_negated(field, &policy->forbid_user_recipes);
	if (is(field, "allow_forced_routing"))
		return read_negated(field, &policy->forbid_forced_routing);
	if (is(field, "max_gpus")) {
		policy->has_max_gpus = true;
		return entry_number(entry, 0, LIMIT_GPUS, &policy->max_gpus, error);
	}
	if (is(field, "allow_set"))
		return read_allowed_keys(field, &policy->allow_set);
	return read_globs(field, is(field, "allow_recipes") ? &policy->allow_recipes
							    : &policy->allow_skip);
}

static bool read_policies(const struct field *field, struct site *site)
{
	const char *const *names =
		NAMES("name", "when", "require_recipe", "allow_recipes", "allow_user_recipes",
		      "allow_set", "allow_skip", "max_gpus", "require_deterministic",
		      "allow_forced_routing");
	const struct node *list = field->entry->value;

	if (list->kind != NODE_LIST && !node_is_null(list))
		return entry_error(field->entry, field->error,
				   "expected a list; start each policy with '- name: ...'");
	site->policy_count = list->count;
	site->policies = arena_alloc(field->arena, list->count, sizeof(*site->policies));
	for (size_t i = 0; i < list->count; i++) {
		const struct node *map = list->entries[i].value;
		struct policy *policy = &site->policies[i];

		if (map->kind != NODE_MAP)
			return error_set(field->error,
					 "%s: policies: expected a map, as in '- name: production'",
					 node_place(field->arena, map));
		policy->name = text_format(field->arena, "#%zu", i + 1);
		if (!read_map(field->arena, map, names, read_policy_field, policy, field->error))
			return false;
		if (!node_get(map, "allow_user_recipes"))
			policy->forbid_user_recipes =
				policy->allow_recipes.stated || policy->allow_set.stated;
	}
	return true;
}

static bool read_site_field(const struct field *field, void *target)
{
	struct site *site = target;
	const struct entry *entry = field->entry;
	unsigned choice = 0;

	if (is(field, "format"))
		return entry_format_version(entry, field->error);
	if (is(field, "default_partition"))
		return entry_text(entry, &site->default_partition, field->error);
	if (is(field, "recipe_dirs"))
		return entry_words(field->arena, entry, &site->recipe_dirs, field->error);
	if (is(field, "partitions"))
		return read_partitions(field, site);
	if (is(field, "policies"))
		return read_policies(field, site);
	if (!is(field, "mode"))
		return variables_read(field->arena, entry,
				      is(field, "env") ? &site->env : &site->locked_env,
				      field->error);
	bool ok = read_choice(field, NAMES("enforce", "warn"), &choice);
	site->warn_only = choice == 1;
	return ok;
}

bool site_from_document(struct arena *arena, const struct node *root, struct site *site,
			struct error *error)
{
	*site = (struct site){ .path = root->path };
	if (root->kind != NODE_MAP)
		return error_set(error,
				 "%s: a site file is a YAML map, with lines like 'mode: warn'",
				 node_place(arena, root));
	if (!read_map(arena, root,
		      NAMES("format", "mode", "recipe_dirs", "env", "locked_env",
			    "default_partition", "partitions", "policies"),
		      read_site_field, site, error))
		return false;
	for (size_t i = 0; i < site->recipe_dirs.count; i++)
		site->recipe_dirs.items[i] =
			path_beside(arena, site->path, site->recipe_dirs.items[i]);
	return true;
}

bool site_load(struct arena *arena, const char *path, const struct trust *trust, struct site *site,
	       struct error *error)
{
	const struct node *root = document_read(arena, path, trust, DUPLICATES_REFUSED, error);

	if (!root || !site_from_document(arena, root, site, error))
		return false;
	/* Nodes need not have the recipe directories: they read only the frozen plan. */
	for (size_t i = 0; trust && i < site->recipe_dirs.count; i++)
		if (file_exists(site->recipe_dirs.items[i]) &&
		    !file_is_trusted(site->recipe_dirs.items[i], trust, error))
			return error_set(error, "%s: recipe_dirs: %s", path, error->message);
	return true;
}

bool site_load_optional(struct arena *arena, const char *path, const struct trust *trust,
			struct site *site, struct error *error)
{
	*site = (struct site){ 0 };
	return !file_exists(path) || site_load(arena, path, trust, site, error);
}

const struct partition *site_partition(const struct site *site, const char *name)
{
	static const struct partition defaults;
	const struct partition *found = &defaults;

	for (size_t i = 0; i < site->partition_count; i++) {
		if (text_equal(site->partitions[i].name, name))
			return &site->partitions[i];
		if (strcasecmp(site->partitions[i].name, "default") == 0)
			found = &site->partitions[i];
	}
	return found;
}

struct words site_partition_names(struct arena *arena, const struct site *site, const char *list)
{
	struct words given = words_split(arena, list, ",");
	struct words names = { 0 };

	for (size_t i = 0; i < given.count; i++)
		if (!words_contain(&names, given.items[i]))
			words_add(arena, &names, given.items[i]);
	if (!names.count)
		words_add(arena, &names, site->default_partition);
	return names;
}

struct catalog site_catalog(const struct site *site, const char *data_dir,
			    const struct trust *trust)
{
	return (struct catalog){ site->recipe_dirs, data_dir, trust };
}
