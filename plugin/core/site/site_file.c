/* Reads a site file into a struct site, by the table in site_keys.def. */
#include <stddef.h>
#include <string.h>
#include <strings.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/site/site.h"

/* One entry of a map, on its way to its key's reader. */
struct field {
	struct arena *arena;
	struct error *error;
	const struct entry *entry;
	const struct site_key *key;
	void *object; /* the struct that the map describes */
	void *member;
};

struct site_key {
	const char *map;
	const char *name;
	bool (*read)(const struct field *field);
	size_t offset;
	long min;
	long max;
	const char *const *words;
};

static bool read_map(const struct field *outer, const struct node *map, const char *kind,
		     void *object);

static bool read_format(const struct field *field)
{
	return entry_format_version(field->entry, field->error);
}

static bool read_text(const struct field *field)
{
	return entry_text(field->entry, field->member, field->error);
}

static bool read_lower_case(const struct field *field)
{
	const char **text = field->member;

	if (!read_text(field))
		return false;
	*text = text_lower(field->arena, *text);
	return true;
}

/* A name that smoe puts into one of Slurm's options, where punctuation has a meaning. */
static bool read_name(const struct field *field)
{
	const char **name = field->member;

	return read_text(field) && (!strpbrk(*name, ",:&|*()[] ") ||
				    entry_error(field->entry, field->error,
						"'%s' is not one name; write it alone, as in gb200",
						text_excerpt(field->arena, *name)));
}

static bool read_number(const struct field *field)
{
	return entry_number(field->entry, field->key->min, field->key->max, field->member,
			    field->error);
}

static bool read_switch(const struct field *field)
{
	return entry_switch(field->entry, field->member, field->error);
}

static bool read_negated(const struct field *field)
{
	bool *off = field->member;
	bool ok = read_switch(field);

	*off = !*off;
	return ok;
}

/* The member is an enum or unsigned, and gets the position of the value among the key's words. */
static bool read_choice(const struct field *field)
{
	struct words known = words_from(field->arena, field->key->words);
	unsigned *choice = field->member;
	const char *text = NULL;

	if (!entry_text(field->entry, &text, field->error))
		return false;
	*choice = text_index(known.items, (unsigned)known.count, text);
	return *choice < known.count || entry_error(field->entry, field->error, "'%s' is not %s",
						    text_excerpt(field->arena, text),
						    words_alternatives(field->arena, &known));
}

static bool read_release_by(const struct field *field, unsigned (*find)(const char *name))
{
	struct words known = words_from(field->arena, field->key->words);
	unsigned *release = field->member;
	const char *text = NULL;

	if (!entry_text(field->entry, &text, field->error))
		return false;
	*release = find(text);
	return *release || entry_error(field->entry, field->error, "'%s' is not %s",
				       text_excerpt(field->arena, text),
				       words_alternatives(field->arena, &known));
}

static bool read_release(const struct field *field)
{
	return read_release_by(field, release_find);
}

static bool read_bridge_release(const struct field *field)
{
	return read_release_by(field, bridge_release_find);
}

static bool read_variables(const struct field *field)
{
	return variables_read(field->arena, field->entry, field->member, field->error);
}

static bool read_paths(const struct field *field)
{
	struct words *paths = field->member;
	bool ok = entry_words(field->arena, field->entry, paths, field->error);

	for (size_t i = 0; i < paths->count; i++)
		paths->items[i] =
			path_beside(field->arena, field->entry->key->path, paths->items[i]);
	return ok;
}

static bool read_globs(const struct field *field)
{
	struct globs *globs = field->member;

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
static bool read_key_globs(const struct field *field)
{
	struct globs *globs = field->member;

	if (!read_globs(field))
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
			if (!*hint)
				hint = "; write a variable as env.NAME";
			return entry_error(field->entry, field->error, "'%s' is no recipe key%s",
					   text_excerpt(field->arena, *pattern), hint);
		}
	}
	return true;
}

static bool read_domains(const struct field *field)
{
	struct words *domains = field->member;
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

static bool read_nodes(const struct field *field)
{
	struct words lists = { 0 };

	if (!entry_words(field->arena, field->entry, &lists, field->error))
		return false;
	if (!hosts_expand(field->arena, words_join(field->arena, &lists, ","), field->member,
			  field->error))
		return entry_error(field->entry, field->error, "%s", field->error->message);
	words_sort_unique(field->member);
	return true;
}

static bool read_memory(const struct field *field)
{
	const char **memory = field->member;
	const char *text = NULL;

	if (!entry_text(field->entry, &text, field->error))
		return false;
	*memory = text;
	if (strcasecmp(text, "none") == 0)
		*memory = "none";
	return text_equal(*memory, "none") || site_megabytes(text) >= 0 ||
	       entry_error(field->entry, field->error,
			   "'%s' is not a size as --mem takes it; write 900G, 0 for all, or none",
			   text_excerpt(field->arena, text));
}

static bool read_when(const struct field *field)
{
	return entry_is_map(field->entry, field->error) &&
	       read_map(field, field->entry->value, "conditions", field->member);
}

static bool read_exemption(const struct field *field, const struct node *map)
{
	struct policy *policy = field->object;
	struct conditions unless = { 0 };

	/* An exemption without a condition would lift the policy for everyone. */
	if (map->kind != NODE_MAP || !map->count)
		return entry_error(
			field->entry, field->error,
			"expected conditions, as in {group: [admins]}, or a list of such maps");
	if (node_get(map, "min_gpus"))
		return entry_error(field->entry, field->error, "min_gpus belongs under `when`");
	if (!read_map(field, map, "conditions", &unless))
		return false;
	APPEND(field->arena, policy->unless, policy->unless_count, unless);
	return true;
}

static bool read_unless(const struct field *field)
{
	const struct node *value = field->entry->value;

	if (value->kind != NODE_LIST)
		return node_is_null(value) || read_exemption(field, value);
	for (size_t i = 0; i < value->count; i++)
		if (!read_exemption(field, value->entries[i].value))
			return false;
	return true;
}

static bool read_node_types(const struct field *field)
{
	const struct node *map = field->entry->value;
	struct partition *partition = field->object;

	if (!entry_is_map(field->entry, field->error) || !node_keys_distinct(map, field->error))
		return false;
	for (size_t i = 0; i < map->count; i++) {
		const struct entry *entry = &map->entries[i];
		struct node_type type = { .name = text_lower(field->arena, entry->key->text) };

		if (!entry_is_map(entry, field->error) ||
		    !read_map(field, entry->value, "node_type", &type))
			return false;
		if (!node_get(entry->value, "gpus_per_node"))
			return entry_error(entry, field->error,
					   "add gpus_per_node, with 0 for none");
		if (type.gpus_per_node && !type.gres_type && !type.feature)
			return entry_error(
				entry, field->error,
				"add gres_type or feature, so that smoe can ask for these nodes");
		APPEND(field->arena, partition->node_types, partition->node_type_count, type);
	}
	return true;
}

static bool read_partitions(const struct field *field)
{
	const struct node *map = field->entry->value;
	struct site *site = field->object;

	if (!entry_is_map(field->entry, field->error))
		return false;
	site->partition_count = map->count;
	site->partitions = arena_alloc(field->arena, map->count, sizeof(*site->partitions));
	for (size_t i = 0; i < map->count; i++) {
		const struct entry *entry = &map->entries[i];
		struct partition *partition = &site->partitions[i];

		if (!entry_is_map(entry, field->error) ||
		    !read_map(field, entry->value, "partition", partition))
			return false;
		if (partition->node_type_count &&
		    (partition->gpu || node_get(entry->value, "gpus_per_node")))
			return entry_error(entry, field->error,
					   "node_types takes the place of gpu and gpus_per_node; "
					   "remove those");
		partition->name = entry->key->text;
		partition->no_gpus =
			!partition->gpus_per_node && node_get(entry->value, "gpus_per_node");
	}
	return true;
}

static bool read_policies(const struct field *field)
{
	const struct node *list = field->entry->value;
	struct site *site = field->object;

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
					 node_location(field->arena, map));
		policy->name = text_format(field->arena, "#%zu", i + 1);
		if (!read_map(field, map, "policy", policy))
			return false;
		for (size_t j = 0; j <= policy->unless_count; j++) {
			const struct conditions *named = j ? &policy->unless[j - 1] : &policy->when;

			site->names_users |= named->user.stated;
			site->names_groups |= named->group.stated;
		}
		policy->has_max_gpus = node_get(map, "max_gpus") != NULL;
		if (!node_get(map, "allow_user_recipes"))
			policy->forbid_user_recipes =
				policy->allow_recipes.stated || policy->allow_set.stated;
	}
	return true;
}

#define ANY 0, 0, NULL
#define RANGE(min, max) min, max, NULL
#define WORDS(...) 0, 0, ((const char *const[]){ __VA_ARGS__, NULL })

static const struct site_key site_keys[] = {
#define SITE_KEY(map, name, reader, member, values, help) \
	{ #map, name, reader, offsetof(struct map, member), values },
#include "core/site/site_keys.def"
#undef SITE_KEY
};

static bool unknown_key(const struct field *field, const char *kind)
{
	struct words known = { 0 };

	for (size_t i = 0; i < COUNT_OF(site_keys); i++)
		if (text_equal(site_keys[i].map, kind))
			words_add(field->arena, &known, site_keys[i].name);
	const char *hint = words_suggest(field->arena, &known, field->entry->key->text);
	if (!*hint)
		hint = text_format(field->arena, "; use %s",
				   words_alternatives(field->arena, &known));
	return entry_error(field->entry, field->error, "unknown key%s", hint);
}

static bool read_map(const struct field *outer, const struct node *map, const char *kind,
		     void *object)
{
	if (!node_keys_distinct(map, outer->error))
		return false;
	for (size_t i = 0; i < map->count; i++) {
		struct field field = { outer->arena, outer->error, &map->entries[i],
				       .object = object };

		for (size_t j = 0; j < COUNT_OF(site_keys) && !field.key; j++)
			if (strcasecmp(site_keys[j].name, field.entry->key->text) == 0 &&
			    text_equal(site_keys[j].map, kind))
				field.key = &site_keys[j];
		if (!field.key)
			return unknown_key(&field, kind);
		field.member = (char *)object + field.key->offset;
		if (!field.key->read(&field))
			return false;
	}
	return true;
}

bool site_from_document(struct arena *arena, const struct node *root, struct site *site,
			struct error *error)
{
	*site = (struct site){ .path = root->path };
	if (root->kind != NODE_MAP)
		return error_set(error,
				 "%s: a site file is a YAML map, with lines like 'mode: warn'",
				 node_location(arena, root));
	return read_map(&(struct field){ .arena = arena, .error = error }, root, "site", site);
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
