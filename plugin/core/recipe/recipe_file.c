#include "core/recipe/recipe_file.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/recipe/recipe_set.h"

/* One file being read; `child` is the file that named it. */
struct reading {
	struct arena *arena;
	const struct catalog *catalog;
	struct recipe *recipe;
	struct error *error;
	const struct reading *child;
	struct bulk *bulk; /* of all the files so far */
	int depth;
	const char *path;
	const char *identity; /* the same for every path to one file */
	size_t place;	      /* the first catalogue directory that its names may come from */
	bool is_builtin;
	bool is_model;	     /* it holds a shape */
	bool has_model_args; /* in its model section; if not, a shape's `args` are the model's */
	const struct node *seen[KEY_COUNT];
};

static bool read_root(struct reading *reading, const struct node *root);

static const char *identity_of(struct arena *arena, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return path;
	return text_format(arena, "%lu:%lu", (unsigned long)status.st_dev,
			   (unsigned long)status.st_ino);
}

static bool is_being_read(const struct reading *reading, const char *path)
{
	const char *identity = identity_of(reading->arena, path);

	for (; reading; reading = reading->child)
		if (text_equal(reading->identity, identity))
			return true;
	return false;
}

/* Built-in files name only each other, so that a site cannot change them by accident. */
static size_t first_place(const struct catalog *catalog, size_t found_at)
{
	if (found_at == catalog->site_dirs.count)
		return found_at;
	return 0;
}

static bool is_builtin(const struct catalog *catalog, const char *path)
{
	if (!catalog->data_dir)
		return false;
	const char *rest = text_after(path, catalog->data_dir);
	return rest && (text_after(rest, "/recipes/") || text_after(rest, "/models/"));
}

static bool read_file(const struct reading *child, struct recipe *recipe, const char *path,
		      size_t place)
{
	struct reading reading = { .arena = child->arena,
				   .catalog = child->catalog,
				   .recipe = recipe,
				   .error = child->error,
				   .child = child,
				   .bulk = child->bulk,
				   .depth = child->depth + 1,
				   .is_builtin = is_builtin(child->catalog, path),
				   .is_model = child->is_model ||
					       (child->recipe && child->recipe != recipe),
				   .path = path,
				   .identity = identity_of(child->arena, path),
				   .place = first_place(child->catalog, place) };
	const struct node *root = document_read(child->arena, path, child->catalog->trust,
						DUPLICATES_REFUSED, child->error);

	return root && read_root(&reading, root);
}

/* Finds a name, passing over files being read: a site's recipe may extend its built-in namesake. */
static const char *find_parent(const struct reading *reading, enum catalog_kind kind,
			       const char *name, size_t *place)
{
	const char *path = NULL;
	const char *found = NULL;

	for (*place = reading->place;
	     (found = catalog_find(reading->arena, reading->catalog, kind, name, place));
	     ++*place) {
		path = found;
		if (!is_being_read(reading, path))
			break;
	}
	if (!path)
		catalog_unknown(reading->arena, reading->catalog, kind, name, reading->error);
	return path;
}

static bool may_read(const struct reading *reading, const char *path)
{
	if (is_being_read(reading, path))
		return error_set(reading->error, "a cycle: %s leads back to this file", path);
	if (reading->depth > LIMIT_EXTENDS_DEPTH)
		return error_set(reading->error, "deeper than the limit of %d files",
				 LIMIT_EXTENDS_DEPTH);
	return true;
}

/*
 * A path in a file is relative to that file. A path in an override names a file of the user's,
 * which root never opens.
 */
static const char *find_model(const struct reading *reading, const char *name, size_t *place)
{
	if (text_ends_with(name, ".json"))
		error_format(reading->error,
			     "a model is a YAML file; make one with `smoe import %s >mine.yaml`",
			     text_excerpt(reading->arena, name));
	else if (!catalog_is_path(name))
		return find_parent(reading, CATALOG_MODELS, name, place);
	else if (reading->path)
		return path_beside(reading->arena, reading->path, name);
	else if (reading->catalog->trust)
		error_format(reading->error, "its model is a file of the user's own");
	else
		return name;
	return NULL;
}

static bool use_model(const struct reading *reading, const char *name, const char *location)
{
	struct arena *arena = reading->arena;
	struct recipe *shape = arena_alloc(arena, 1, sizeof(*shape));
	struct value model;
	size_t place = 0;

	if (!value_parse(arena, KEY_MODEL, name, &model, reading->error))
		return false;
	if (model.state == VALUE_GIVEN) {
		const char *path = find_model(reading, model.text, &place);
		if (!path || !may_read(reading, path) || !read_file(reading, shape, path, place))
			return false;
	}
	model.location = location;
	shape->values[KEY_MODEL] = model;
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (keys[id].section == SECTION_MODEL)
			recipe_put(arena, reading->recipe, id, shape->values[id]);
	reading->recipe->model_sources = shape->sources;
	reading->recipe->model_notes = shape->notes;
	for (size_t i = 0; i < sizeof(shape->own_flags.bits); i++)
		reading->recipe->own_flags.bits[i] |= shape->own_flags.bits[i];
	words_add_all(arena, &reading->recipe->files, shape->files);
	/* Files that name each other many times over would otherwise take exponential time. */
	return reading->recipe->files.count <= LIMIT_RECIPE_FILES ||
	       error_set(reading->error, "over the limit of %d files", LIMIT_RECIPE_FILES);
}

static bool read_extends(const struct reading *reading, const struct entry *entry)
{
	struct error *error = reading->error;
	const char *reference = NULL;
	const char *path = NULL;
	size_t place = 0;

	if (!entry_text(entry, &reference, error))
		return false;
	if (catalog_is_path(reference))
		path = path_beside(reading->arena, reading->path, reference);
	else
		path = find_parent(reading, CATALOG_RECIPES, reference, &place);
	if (!path || !may_read(reading, path))
		return entry_error(entry, error, "%s", error->message);
	if (!read_file(reading, reading->recipe, path, place))
		return error_set(error, "%s (through extends at %s)", error->message,
				 node_location(reading->arena, entry->key));
	/* These describe the parent's exact settings, not ours. */
	reading->recipe->description = NULL;
	reading->recipe->published_tflops = NULL;
	reading->recipe->published_routing = NULL;
	reading->recipe->notes = (struct words){ 0 };
	return true;
}

/* The text for value_parse(): a YAML list or null becomes what --set would say. */
static bool setting_text(struct arena *arena, const struct entry *entry, enum key_id id,
			 const char **text, struct error *error)
{
	struct words items;

	*text = "none";
	if (node_is_null(entry->value) && *entry->value->text)
		return true;
	if (entry->value->kind != NODE_LIST || keys[id].type != TYPE_LIST)
		return entry_text(entry, text, error);
	if (!entry_words(arena, entry, &items, error))
		return false;
	if (items.count)
		*text = words_join(arena, &items, ",");
	return true;
}

static bool unknown_key(const struct reading *reading, const struct entry *entry, bool top)
{
	static const char *const top_keys[] = {
		"format",  "extends",	       "description",
		"sources", "published_tflops", "published_routing",
		"notes",   "hardware",	       "parallel",
		"batch",   "runtime",	       "env",
	};
	struct words names = key_names(reading->arena);

	for (size_t i = 0; top && i < COUNT_OF(top_keys); i++)
		words_add(reading->arena, &names, top_keys[i]);
	const char *hint = words_suggest(reading->arena, &names, entry->key->text);
	if (!top && node_is_null(entry->value))
		hint = "; inside {...}, quote a value that holds a comma";
	if (!*hint)
		hint = "; smoe-recipe(5) lists the keys";
	return entry_error(entry, reading->error, "unknown key%s", hint);
}

/* Only the keys of a shape are taken from its file, so any other flag there would be lost. */
static bool check_shape(const struct reading *reading, const char *location)
{
	for (enum key_id id = 0; reading->is_model && id < KEY_COUNT; id++)
		if (keys[id].section != SECTION_MODEL &&
		    reading->recipe->values[id].location == location)
			return error_set(
				reading->error,
				"a flag here sets %s, which is no part of a model; move it "
				"to a recipe",
				keys[id].name);
	return true;
}

/* Flags are a text or a list of texts. A first word `none` clears the inherited ones. */
static bool read_flags(const struct reading *reading, const struct entry *entry, enum key_id id)
{
	struct arena *arena = reading->arena;
	struct error *error = reading->error;
	const char *location = node_location(arena, entry->key);
	const struct node *value = entry->value;
	struct words items = { 0 };

	for (size_t i = 0; i < value->count; i++)
		if (value->kind == NODE_MAP || value->entries[i].value->kind == NODE_MAP)
			return entry_error(
				entry, error,
				"write flags without colons, as in '--lr 1e-4 --manual-gc'");
	if (!(node_is_null(value) && *value->text) && !entry_words(arena, entry, &items, error))
		return false;
	const char *text = "none";
	if (items.count)
		text = text_trim(arena, words_join(arena, &items, " "));
	size_t first = strcspn(text, " \t\r\n");

	if (text[first] && strcasecmp(arena_strndup(arena, text, first), "none") == 0) {
		recipe_set(arena, reading->recipe, id, "none", location, error);
		text += first;
	}
	struct flag_set own = reading->recipe->own_flags;
	if (!recipe_set(arena, reading->recipe, id, text, location, error) ||
	    (id == KEY_MODEL_ARGS && !check_shape(reading, location)))
		return entry_error(entry, error, "%s", error->message);
	if (reading->is_builtin)
		reading->recipe->own_flags = own;
	return true;
}

/* Key names are unique, so each is understood in whichever section it stands, except `args`. */
static enum key_id key_of(const struct reading *reading, const struct entry *entry,
			  const struct entry *section)
{
	enum key_id id = key_find(entry->key->text);
	bool of_model = (reading->is_model && !reading->has_model_args) ||
			(section && key_is_named(KEY_MODEL, section->key->text));

	if (id == KEY_ARGS && of_model)
		return KEY_MODEL_ARGS;
	return id;
}

/* `section` is NULL at the top level. */
static bool read_setting(struct reading *reading, const struct entry *entry,
			 const struct entry *section)
{
	enum key_id id = key_of(reading, entry, section);
	struct error *error = reading->error;
	const char *text = NULL;

	if (id == KEY_COUNT)
		return unknown_key(reading, entry, !section);
	if (reading->seen[id])
		return entry_error(entry, error,
				   "duplicate key, also on line %zu; keep one of them",
				   reading->seen[id]->start.line);
	reading->seen[id] = entry->key;
	if (key_holds_flags(id))
		return read_flags(reading, entry, id);
	if (!setting_text(reading->arena, entry, id, &text, error))
		return false;
	const char *location = node_location(reading->arena, entry->key);
	bool ok = false;
	if (id == KEY_MODEL)
		ok = use_model(reading, text, location);
	else
		ok = recipe_set(reading->arena, reading->recipe, id, text, location, error);
	return ok || entry_error(entry, error, "%s", error->message);
}

static bool is_section(const struct entry *entry)
{
	if (key_find(entry->key->text) == KEY_MODEL)
		return entry->value->kind == NODE_MAP;
	return text_index(section_names, SECTION_COUNT, entry->key->text) < SECTION_COUNT;
}

static bool read_published_routing(struct reading *reading, const struct entry *entry)
{
	struct error *error = reading->error;
	const char *text = NULL;
	struct value value;

	if (!entry_text(entry, &text, error))
		return false;
	if (!value_parse(reading->arena, KEY_ROUTING, text, &value, error))
		return entry_error(entry, error, "%s", error->message);
	reading->recipe->published_routing = value.state == VALUE_GIVEN ? value.text : NULL;
	return true;
}

static bool read_top(struct reading *reading, const struct entry *entry)
{
	struct recipe *recipe = reading->recipe;
	struct error *error = reading->error;
	const char *name = text_lower(reading->arena, entry->key->text);

	if (text_equal(name, "env"))
		return variables_read(reading->arena, entry, &recipe->env, error);
	if (text_equal(name, "sources"))
		return entry_words(reading->arena, entry, &recipe->sources, error);
	if (text_equal(name, "notes"))
		return entry_words(reading->arena, entry, &recipe->notes, error);
	if (text_equal(name, "published_tflops"))
		return entry_text(entry, &recipe->published_tflops, error);
	if (text_equal(name, "published_routing"))
		return read_published_routing(reading, entry);
	if (text_equal(name, "description"))
		return node_is_null(entry->value) || entry_text(entry, &recipe->description, error);
	return read_setting(reading, entry, NULL);
}

/*
 * The order in which a file's entries are read, wherever they stand in it. An early pass replaces
 * values wholesale, and later passes amend them.
 */
enum pass {
	PASS_FORMAT,
	PASS_EXTENDS,
	PASS_MODEL,
	PASS_REST,
	PASS_MODEL_ARGS,
	PASS_ARGS,
	PASS_COUNT
};

static enum pass pass_of(const struct reading *reading, const struct entry *entry,
			 const struct entry *section)
{
	bool top = !section;

	if (key_is_named(KEY_ARGS, entry->key->text) && key_of(reading, entry, section) == KEY_ARGS)
		return PASS_ARGS;
	if (key_is_named(KEY_ARGS, entry->key->text) ||
	    key_is_named(KEY_MODEL_ARGS, entry->key->text))
		return PASS_MODEL_ARGS;
	if (top && strcasecmp(entry->key->text, "format") == 0)
		return PASS_FORMAT;
	if (top && strcasecmp(entry->key->text, "extends") == 0)
		return PASS_EXTENDS;
	if (strcasecmp(entry->key->text, "model") == 0)
		return PASS_MODEL;
	return PASS_REST;
}

static bool read_in_pass(struct reading *reading, const struct entry *entry, enum pass pass)
{
	if (is_section(entry)) {
		if (!entry_is_map(entry, reading->error))
			return false;
		for (size_t i = 0; i < entry->value->count; i++) {
			const struct entry *setting = &entry->value->entries[i];
			if (pass_of(reading, setting, entry) == pass &&
			    !read_setting(reading, setting, entry))
				return false;
		}
		return true;
	}
	if (pass_of(reading, entry, NULL) != pass)
		return true;
	if (pass == PASS_FORMAT)
		return entry_format_version(entry, reading->error);
	if (pass == PASS_EXTENDS)
		return read_extends(reading, entry);
	return read_top(reading, entry);
}

static bool read_root(struct reading *reading, const struct node *root)
{
	if (root->kind != NODE_MAP)
		return error_set(reading->error,
				 "%s: a recipe is a YAML map, with lines like 'parallel: {tp: 2}'",
				 node_location(reading->arena, root));
	if (!bulk_add(reading->bulk, root->bulk, reading->error))
		return error_set(reading->error, "%s and the files before it are %s", reading->path,
				 reading->error->message);
	if (!node_keys_distinct(root, reading->error))
		return false;
	words_add(reading->arena, &reading->recipe->files, reading->path);
	reading->has_model_args = node_get(node_get(root, "model"), "args") != NULL;
	for (enum pass pass = 0; pass < PASS_COUNT; pass++)
		for (size_t i = 0; i < root->count; i++)
			if (!read_in_pass(reading, &root->entries[i], pass))
				return false;
	return true;
}

struct recipe *recipe_load(struct arena *arena, const struct catalog *catalog,
			   const char *reference, struct error *error)
{
	const struct reading start = {
		.arena = arena, .catalog = catalog, .error = error, .bulk = &(struct bulk){ 0 }
	};
	struct recipe *recipe = arena_alloc(arena, 1, sizeof(*recipe));
	const char *path = reference;
	size_t place = 0;

	if (!catalog_is_path(reference)) {
		path = find_parent(&start, CATALOG_RECIPES, reference, &place);
		if (!path)
			return NULL;
		recipe->origin = place < catalog->site_dirs.count ? ORIGIN_SITE : ORIGIN_BUILTIN;
	}
	recipe->name = catalog_stem(arena, path);
	if (!read_file(&start, recipe, path, place))
		return NULL;
	return recipe;
}

struct recipe *recipe_from_document(struct arena *arena, const struct catalog *catalog,
				    const struct node *root, struct error *error)
{
	struct recipe *recipe = arena_alloc(arena, 1, sizeof(*recipe));
	struct reading reading = { .arena = arena,
				   .catalog = catalog,
				   .recipe = recipe,
				   .error = error,
				   .bulk = &(struct bulk){ 0 },
				   .depth = 1,
				   .path = root->path,
				   .identity = identity_of(arena, root->path) };

	recipe->name = catalog_stem(arena, root->path);
	if (!read_root(&reading, root))
		return NULL;
	return recipe;
}

bool recipe_use_model(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		      const char *name, const char *location, struct error *error)
{
	const struct reading start = { .arena = arena,
				       .catalog = catalog,
				       .recipe = recipe,
				       .error = error,
				       .bulk = &(struct bulk){ 0 } };

	return use_model(&start, name, location);
}
