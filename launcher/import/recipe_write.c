#include "launcher/import/recipe_write.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "core/base/text.h"
#include "core/recipe/args_text.h"
#include "core/recipe/recipe_args.h"

#define ONE_LINE_COLUMNS 88

struct writer {
	yaml_emitter_t emitter;
	yaml_event_t event;
	struct text text;
};

static int take_output(void *text, unsigned char *bytes, size_t length)
{
	text_append(text, (const char *)bytes, length);
	return 1;
}

/* With valid UTF-8 and events in order, libyaml fails only without memory, as the arena does. */
static void emit(struct writer *writer, int initialized)
{
	if (!initialized || !yaml_emitter_emit(&writer->emitter, &writer->event))
		abort();
}

/* NULL is written as null. Text that would read as null is quoted, as is 0.20, which is not 0.2. */
static void put(struct writer *writer, const char *text)
{
	char *valid = arena_strdup(writer->text.arena,
				   text_valid_utf8(writer->text.arena, text_or_else(text, "null")));
	const struct node unquoted = { .text = valid, .plain = true };
	bool plain = !text || !(node_is_null(&unquoted) || release_find(text));

	emit(writer, yaml_scalar_event_initialize(&writer->event, NULL, NULL, (yaml_char_t *)valid,
						  -1, plain, true, YAML_ANY_SCALAR_STYLE));
}

static void start_map(struct writer *writer, bool on_one_line)
{
	yaml_mapping_style_t style = YAML_BLOCK_MAPPING_STYLE;

	if (on_one_line)
		style = YAML_FLOW_MAPPING_STYLE;
	emit(writer, yaml_mapping_start_event_initialize(&writer->event, NULL, NULL, true, style));
}

static void put_list(struct writer *writer, const char *name, const struct words *items)
{
	if (!items->count)
		return;
	put(writer, name);
	emit(writer, yaml_sequence_start_event_initialize(&writer->event, NULL, NULL, true,
							  YAML_BLOCK_SEQUENCE_STYLE));
	for (size_t i = 0; i < items->count; i++)
		put(writer, items->items[i]);
	emit(writer, yaml_sequence_end_event_initialize(&writer->event));
}

/* Each flag with its values, to stand on a line of its own. */
static struct words flag_lines(struct arena *arena, const struct recipe *recipe, enum key_id id)
{
	struct flag_list flags = recipe_flags(arena, recipe, id);
	struct words lines = { 0 };

	for (size_t i = 0; i < flags.count; i++) {
		struct words words =
			flag_list_words(arena, &(struct flag_list){ &flags.items[i], 1 });
		if (!argument_drops(&flags.items[i]) || recipe_on(recipe, KEY_WHOLE_COMMAND))
			words_add(arena, &lines, args_text_write(arena, &words));
	}
	return lines;
}

static void put_map(struct writer *writer, const char *name, const struct variables *pairs,
		    const struct words *args)
{
	size_t columns = 0;

	if (!pairs->count && !args->count)
		return;
	for (size_t i = 0; i < pairs->count; i++)
		columns += strlen(pairs->items[i].name) + strlen(": , ") +
			   strlen(text_or_else(pairs->items[i].value, "null"));
	put(writer, name);
	start_map(writer, columns <= ONE_LINE_COLUMNS && !args->count);
	for (size_t i = 0; i < pairs->count; i++) {
		put(writer, pairs->items[i].name);
		put(writer, pairs->items[i].value);
	}
	put_list(writer, "args", args);
	emit(writer, yaml_mapping_end_event_initialize(&writer->event));
}

static void put_recipe(struct writer *writer, const struct recipe *recipe)
{
	struct arena *arena = writer->text.arena;
	struct variables env = variables_copy(arena, &recipe->env);

	put(writer, "format");
	put(writer, "1");
	if (recipe->description) {
		put(writer, "description");
		put(writer, recipe->description);
	}
	for (enum section section = 0; section < SECTION_COUNT; section++) {
		struct variables settings = { 0 };
		struct words model_args = { 0 };

		for (enum key_id id = 0; id < KEY_COUNT; id++)
			if (keys[id].section == section &&
			    recipe->values[id].state != VALUE_UNSET &&
			    !(key_holds_flags(id) && recipe_has(recipe, id)))
				variables_put(arena, &settings,
					      (struct variable){ keys[id].name,
								 recipe->values[id].text, NULL });
		if (section == SECTION_MODEL)
			model_args = flag_lines(arena, recipe, KEY_MODEL_ARGS);
		put_map(writer, section_names[section], &settings, &model_args);
	}
	struct words args = flag_lines(arena, recipe, KEY_ARGS);
	put_list(writer, "args", &args);
	for (size_t i = 0; i < recipe->set_env.count; i++)
		variables_put(arena, &env, recipe->set_env.items[i]);
	put_map(writer, "env", &env, &(struct words){ 0 });
	put_list(writer, "notes", &recipe->notes);
}

/* Starts a document that is one map. */
static void start_document(struct writer *writer, struct arena *arena, bool on_one_line)
{
	writer->text = (struct text){ .arena = arena };
	if (!yaml_emitter_initialize(&writer->emitter))
		abort();
	yaml_emitter_set_output(&writer->emitter, take_output, &writer->text);
	yaml_emitter_set_width(&writer->emitter, -1);
	yaml_emitter_set_unicode(&writer->emitter, true);
	emit(writer, yaml_stream_start_event_initialize(&writer->event, YAML_UTF8_ENCODING));
	emit(writer, yaml_document_start_event_initialize(&writer->event, NULL, NULL, NULL, true));
	start_map(writer, on_one_line);
}

static const char *end_document(struct writer *writer)
{
	emit(writer, yaml_mapping_end_event_initialize(&writer->event));
	emit(writer, yaml_document_end_event_initialize(&writer->event, true));
	emit(writer, yaml_stream_end_event_initialize(&writer->event));
	yaml_emitter_delete(&writer->emitter);
	return text_string(&writer->text);
}

const char *recipe_write(struct arena *arena, const struct recipe *recipe)
{
	struct writer writer;

	start_document(&writer, arena, false);
	put_recipe(&writer, recipe);
	return end_document(&writer);
}

/* Quoting is strictest inside braces, so the value is cut out of the document "{k: VALUE}\n". */
const char *recipe_write_scalar(struct arena *arena, const char *text)
{
	struct writer writer;

	start_document(&writer, arena, true);
	put(&writer, "k");
	put(&writer, text_printable(arena, text));
	const char *value = text_after(end_document(&writer), "{k: ");
	return arena_strndup(arena, value, strlen(value) - strlen("}\n"));
}
