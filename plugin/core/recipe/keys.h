/* The keys of a recipe (keys.def) and the values they take. */
#ifndef SMOE_KEYS_H
#define SMOE_KEYS_H

#include "core/base/error.h"
#include "core/base/words.h"
#include "core/flags/flag.h"

enum key_id {
#define KEY(id, ...) KEY_##id,
#include "core/recipe/keys.def"
#undef KEY
	KEY_COUNT
};

enum section {
	SECTION_MODEL,
	SECTION_HARDWARE,
	SECTION_PARALLEL,
	SECTION_BATCH,
	SECTION_RUNTIME,
	SECTION_COUNT
};

enum key_type {
	TYPE_NUMBER,
	TYPE_SWITCH,
	TYPE_CHOICE,
	TYPE_LIST,
	TYPE_TEXT
};

struct key {
	const char *name;
	enum section section;
	enum key_type type;
	long min;
	long max;
	/* NULL-terminated: the choices, or what a number or switch also accepts. May be NULL. */
	const char *const *words;
	const char *help;
	const char *megatron; /* the flag that takes the value as it is; may be NULL */
	enum flag_id flag;    /* the same, or FLAG_COUNT */
	const char *bridge;
};

enum value_state {
	VALUE_UNSET,
	VALUE_UNSPECIFIED, /* said to be unknown; otherwise the same as unset */
	VALUE_NONE,	   /* turned off */
	VALUE_GIVEN
};

struct value {
	enum value_state state;
	long number;	      /* a number, or 1 for a switch that is on; else 0 */
	const char *text;     /* the one spelling that value_parse() reads back; NULL if unset */
	const char *location; /* "FILE:LINE" or "--set", for `smoe show`; may be NULL */
	const struct flag_list *flags; /* of args and model_args, which the text only shows */
};

extern const struct key keys[KEY_COUNT];
extern const char *const section_names[SECTION_COUNT];

/* Such a key describes the software that a job runs, and none of the trainer's settings. */
static inline bool key_is_a_release(enum key_id id)
{
	return id == KEY_MEGATRON || id == KEY_BRIDGE;
}

/* In any letter case, with - for _. KEY_COUNT if there is no such key. */
enum key_id key_find(const char *name);

/* The same question for one key, which is quicker to answer. */
bool key_is_named(enum key_id id, const char *name);

struct words key_names(struct arena *arena);

/* The error names the cause but not the key or the place. */
bool value_parse(struct arena *arena, enum key_id id, const char *text, struct value *value,
		 struct error *error);

#endif
