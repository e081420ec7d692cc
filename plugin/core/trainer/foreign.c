#include "core/trainer/foreign.h"

#include <string.h>
#include <strings.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/flags/flag_list.h"
#include "core/recipe/flag_keys.h"

#define MAX_LIST_ITEMS 32

static const char *const bridge_scripts[] = { "run_script.py", "run_recipe.py",
					      "setup_experiment.py", NULL };
static const char *const swift_commands[] = { "pt", "sft", "rlhf", "export", NULL };
/* The sections of Bridge's configuration whose fields are named as Megatron-LM's flags are. */
static const char *const bridge_sections[] = { "model",		  "ddp",
					       "optimizer",	  "comm_overlap",
					       "mixed_precision", NULL };

/* Only Megatron-Bridge's own scripts mean these. */
static const struct {
	const char *spelling;
	enum key_id id;
} short_flags[] = {
	{ "-tp", KEY_TP },  { "-pp", KEY_PP },	 { "-vp", KEY_VPP }, { "-cp", KEY_CP },
	{ "-ep", KEY_EP },  { "-etp", KEY_ETP }, { "-et", KEY_ETP }, { "-mb", KEY_MBS },
	{ "-gb", KEY_GBS }, { "-sl", KEY_SEQ },
};

struct reader {
	struct arena *arena;
	const struct words *words;
	size_t next;
	struct foreign foreign;
};

static const char *last_part(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot ? dot + 1 : name;
}

/* NeMo has Bridge's names under other parents, and the parallel sizes under several. */
static enum key_id key_of_field(const char *name)
{
	const char *last = last_part(name);
	bool nemo = text_after(name, "model.config.") == last || text_after(name, "data.") == last;

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const char *own = keys[id].bridge;
		bool by_last_part = last == name || nemo || keys[id].section == SECTION_PARALLEL;

		if (!own)
			continue;
		if (text_equal(own, name) || (by_last_part && text_equal(last_part(own), last)))
			return id;
	}
	return KEY_COUNT;
}

static enum flag_id flag_of_field(struct arena *arena, const char *field)
{
	struct words parts = words_split(arena, field, "_");
	bool negated = false;

	if (text_equal(field, "fp8") || text_equal(field, "fp4"))
		words_add(arena, &parts, "format");
	enum flag_id flag =
		flag_find(text_format(arena, "--%s", words_join(arena, &parts, "-")), &negated);
	if (negated)
		return FLAG_COUNT;
	return flag;
}

static bool is_switch(const struct setting *setting)
{
	if (setting->id != KEY_COUNT)
		return keys[setting->id].type == TYPE_SWITCH;
	return flag_table[setting->flag].form.kind == KIND_SWITCH;
}

static bool is_list(const struct setting *setting)
{
	return setting->flag != FLAG_COUNT && flag_table[setting->flag].form.arity < 0;
}

/* The words after a flag. A switch may do without true or false. */
static struct words take_values(struct reader *reader, const struct setting *setting)
{
	size_t max = is_list(setting) ? MAX_LIST_ITEMS : 1;
	struct words values = { 0 };
	struct error error;
	bool on = false;

	while (values.count < max && reader->next < reader->words->count) {
		const char *word = reader->words->items[reader->next];

		if (text_after(word, "--") ||
		    (is_switch(setting) && !switch_parse(word, &on, &error)))
			break;
		words_add(reader->arena, &values, word);
		reader->next++;
	}
	return values;
}

static struct words unwrap(struct arena *arena, const struct setting *setting, const char *value)
{
	size_t length = strlen(value);
	struct words values = { 0 };

	if (length > 1 && strchr("\"'", *value) && value[length - 1] == *value)
		value = arena_strndup(arena, value + 1, length - 2);
	if (is_list(setting))
		return words_split(arena, value, "[], \"'");
	words_add(arena, &values, value);
	return values;
}

static bool is_off(const struct setting *setting)
{
	const char *value = setting->values.count == 1 ? setting->values.items[0] : "";
	struct error error;
	bool on = true;

	if (is_switch(setting) && switch_parse(value, &on, &error))
		return !on;
	return strcasecmp(value, "null") == 0 || text_equal(value, "None") ||
	       (is_list(setting) && !setting->values.count);
}

static void add(struct reader *reader, struct setting setting, const char *value,
		enum front_end front_end)
{
	struct foreign *foreign = &reader->foreign;

	if (setting.id == KEY_COUNT && setting.flag == FLAG_COUNT)
		return;
	if (setting.id != KEY_COUNT)
		setting.flag = keys[setting.id].flag;
	if (value)
		setting.values = (struct words){ &value, 1 };
	else
		setting.values = take_values(reader, &setting);
	if (setting.values.count == 1)
		setting.values = unwrap(reader->arena, &setting, setting.values.items[0]);
	setting.off = is_off(&setting);
	if (foreign->count < LIMIT_YAML_KEYS)
		APPEND(reader->arena, foreign->settings, foreign->count, setting);
	/* torchrun has options with _ too, so only a key's spelling tells the front end. */
	bool of_a_key = setting.id != KEY_COUNT ||
			(front_end == FRONT_END_BRIDGE && flag_key(setting.flag) != KEY_COUNT);
	if (!foreign->named && of_a_key && foreign->front_end != FRONT_END_NEMO)
		foreign->front_end = front_end;
}

/* --tensor_model_parallel_size 2, as in ms-swift and in Bridge's scripts. */
static void read_option(struct reader *reader, const char *name, const char *value)
{
	struct setting setting = { .name = name, .flag = flag_of_field(reader->arena, name + 2) };

	setting.id = key_of_field(name + 2);
	if (setting.id == KEY_COUNT && flag_key(setting.flag) != KEY_COUNT &&
	    keys[flag_key(setting.flag)].flag == setting.flag)
		setting.id = flag_key(setting.flag);
	add(reader, setting, value, FRONT_END_SWIFT);
}

/* model.tensor_model_parallel_size=2, as in Bridge and NeMo. */
static void read_override(struct reader *reader, const char *name, const char *value)
{
	const char *path = name + strspn(name, "+");
	const char *field = last_part(path);
	const char *section = arena_strndup(reader->arena, path, (size_t)(field - path) - 1);
	bool nemo = text_after(path, "trainer.") || text_after(path, "model.config.") ||
		    text_after(path, "data.");
	struct setting setting = { .name = name, .id = key_of_field(path), .flag = FLAG_COUNT };

	if (is_one_of(section, bridge_sections))
		setting.flag = flag_of_field(reader->arena, field);
	add(reader, setting, value, nemo ? FRONT_END_NEMO : FRONT_END_BRIDGE);
}

static void read_short_flag(struct reader *reader, const char *name, const char *value)
{
	for (size_t i = 0; i < COUNT_OF(short_flags); i++)
		if (text_equal(short_flags[i].spelling, name))
			add(reader, (struct setting){ .name = name, .id = short_flags[i].id },
			    value, FRONT_END_BRIDGE);
}

bool foreign_is_bridge_script(const char *path)
{
	return is_one_of(path_base(path), bridge_scripts);
}

static void read_program(struct reader *reader, const char *word)
{
	const struct words *words = reader->words;
	bool bridge = foreign_is_bridge_script(word) ||
		      (*word == '$' && strstr(word, "SMOE_BRIDGE_ARGS"));
	bool swift = text_equal(path_base(word), "megatron") && reader->next < words->count &&
		     is_one_of(words->items[reader->next], swift_commands);

	if (!bridge && !swift)
		return;
	reader->foreign.named = true;
	reader->foreign.front_end = bridge ? FRONT_END_BRIDGE : FRONT_END_SWIFT;
}

/* As a user's own script does, or bootstrap.py, whose name says too little. */
static bool selects_bridge_recipe(const struct reader *reader, const char *name, const char *value)
{
	if (!value && reader->next < reader->words->count)
		value = reader->words->items[reader->next];
	return text_equal(name, "--model_recipe_name") ||
	       (text_equal(name, "--recipe") && value && text_ends_with(value, "_config"));
}

static void read_word(struct reader *reader, const char *word)
{
	const char *equals = strchr(word, '=');
	const char *name = word;
	const char *value = NULL;
	bool named = reader->foreign.named;

	if (equals) {
		name = arena_strndup(reader->arena, word, (size_t)(equals - word));
		value = equals + 1;
	}
	if (selects_bridge_recipe(reader, name, value)) {
		reader->foreign.named = true;
		reader->foreign.front_end = FRONT_END_BRIDGE;
	} else if (text_after(word, "--")) {
		if (named || strchr(name, '_'))
			read_option(reader, name, value);
	} else if (*word == '-') {
		if (named && reader->foreign.front_end == FRONT_END_BRIDGE)
			read_short_flag(reader, name, value);
	} else if (equals && strchr(name, '.')) {
		read_override(reader, name, value);
	} else {
		read_program(reader, word);
	}
}

struct foreign foreign_read(struct arena *arena, const struct words *words)
{
	struct reader reader = { .arena = arena, .words = words };

	while (reader.next < words->count)
		read_word(&reader, words->items[reader.next++]);
	return reader.foreign;
}

static bool megatron_takes(const struct setting *setting)
{
	const struct flag_form *form = &flag_table[setting->flag].form;

	for (size_t i = 0; i < setting->values.count; i++) {
		const char *value = setting->values.items[i];

		if (*form_choices(form) && !comma_list_has(form_choices(form), value) &&
		    *value != '$')
			return false;
	}
	if (form->kind == KIND_SWITCH)
		return !setting->values.count || *setting->values.items[0] != '$';
	return setting->values.count && (form->arity < 0 || form->arity == 1);
}

struct words foreign_translate(struct arena *arena, const struct foreign *foreign)
{
	struct flag_list list = { 0 };

	for (size_t i = 0; i < foreign->count; i++) {
		const struct setting *setting = &foreign->settings[i];
		const struct flag *flag = &flag_table[setting->flag];
		struct argument argument = { .spelling = flag->name, .id = setting->flag };

		if (flag->form.kind != KIND_SWITCH)
			argument.values = setting->values;
		if (setting->off || !megatron_takes(setting))
			flag_list_remove(&list, &argument);
		else
			flag_list_put(arena, &list, &argument);
	}
	return flag_list_words(arena, &list);
}
