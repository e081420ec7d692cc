/* The stack machine for protocols 2 to 4. Nothing here recurses, so nesting costs only opcodes. */
#include "launcher/files/pickle.h"

#include <stdint.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

struct values {
	struct pickled **items;
	size_t count;
};

struct machine {
	struct arena *arena;
	const unsigned char *at;
	const unsigned char *end;
	struct values stack; /* a mark is NULL */
	struct values memo;
};

/* Each takes the opcode's operand, and returns false for a pickle that makes no sense. */
typedef bool action(struct machine *machine, uint64_t operand);

static const unsigned char *take(struct machine *machine, uint64_t length)
{
	const unsigned char *bytes = machine->at;

	if (length > (uint64_t)(machine->end - machine->at))
		return NULL;
	machine->at += length;
	return bytes;
}

static uint64_t little_endian(const unsigned char *bytes, size_t length)
{
	uint64_t number = 0;

	while (length-- > 0)
		number = number << 8 | bytes[length];
	return number;
}

static bool push(struct machine *machine, struct pickled *value)
{
	if (machine->stack.count == PICKLE_MAX_DEPTH)
		return false;
	machine->stack.items[machine->stack.count++] = value;
	return true;
}

static bool push_new(struct machine *machine, struct pickled value)
{
	struct pickled *copy = arena_alloc(machine->arena, 1, sizeof(*copy));

	*copy = value;
	return push(machine, copy);
}

static struct pickled *top(const struct machine *machine)
{
	if (!machine->stack.count)
		return NULL;
	return machine->stack.items[machine->stack.count - 1];
}

/* Takes that many values off the stack, or for 0 all that follow the last mark, and the mark. */
static bool pop(struct machine *machine, uint64_t count, struct values *popped)
{
	struct values *stack = &machine->stack;
	size_t first = stack->count;

	while (first > 0 && stack->items[first - 1] && (!count || stack->count - first < count))
		first--;
	if ((count && stack->count - first < count) || (!count && !first))
		return false;
	*popped = (struct values){ stack->items + first, stack->count - first };
	stack->count = first - !count;
	return true;
}

static void append(struct arena *arena, struct pickled ***items, size_t *count,
		   struct pickled *value)
{
	*items = arena_grow(arena, *items, *count, sizeof(struct pickled *));
	(*items)[(*count)++] = value;
}

static void add_items(struct machine *machine, struct pickled *to, const struct values *more)
{
	for (size_t i = 0; i < more->count; i++)
		append(machine->arena, &to->items, &to->count, more->items[i]);
}

static bool do_nothing(struct machine *machine, uint64_t operand)
{
	(void)machine;
	(void)operand;
	return true;
}

static bool do_mark(struct machine *machine, uint64_t operand)
{
	(void)operand;
	return push(machine, NULL);
}

static bool do_empty(struct machine *machine, uint64_t kind)
{
	return push_new(machine, (struct pickled){ .kind = (enum pickle_kind)kind });
}

static bool do_switch(struct machine *machine, uint64_t on)
{
	return push_new(machine, (struct pickled){ .kind = PICKLE_SWITCH, .integer = (long)on });
}

static bool do_integer(struct machine *machine, uint64_t number)
{
	return push_new(machine, (struct pickled){ .kind = PICKLE_INTEGER,
						   .integer = (long)number,
						   .real = (double)(long)number });
}

static bool do_signed(struct machine *machine, uint64_t number)
{
	return do_integer(machine, (uint64_t)(int32_t)(uint32_t)number);
}

static bool do_long(struct machine *machine, uint64_t length)
{
	const unsigned char *bytes = take(machine, length);

	if (!bytes)
		return false;
	if (length > sizeof(uint64_t))
		return do_empty(machine, PICKLE_OBJECT);
	uint64_t number = little_endian(bytes, length);

	if (length && length < sizeof(number) && bytes[length - 1] & 0x80)
		number |= UINT64_MAX << 8 * length;
	return do_integer(machine, number);
}

static bool do_real(struct machine *machine, uint64_t reversed)
{
	uint64_t bits = __builtin_bswap64(reversed);
	struct pickled value = { .kind = PICKLE_REAL };

	memcpy(&value.real, &bits, sizeof(bits));
	return push_new(machine, value);
}

static bool do_text(struct machine *machine, uint64_t length)
{
	const char *bytes = (const char *)take(machine, length);

	return bytes && push_new(machine, (struct pickled){ .kind = PICKLE_TEXT,
							    .text = arena_strndup(machine->arena,
										  bytes, length) });
}

static bool do_bytes(struct machine *machine, uint64_t length)
{
	return take(machine, length) && do_empty(machine, PICKLE_OBJECT);
}

static const char *take_line(struct machine *machine)
{
	const char *line = (const char *)machine->at;
	const char *end = memchr(line, '\n', (size_t)(machine->end - machine->at));

	if (!end)
		return NULL;
	take(machine, (uint64_t)(end + 1 - line));
	return arena_strndup(machine->arena, line, (size_t)(end - line));
}

static bool do_name(struct machine *machine, uint64_t operand)
{
	const char *module = take_line(machine);
	const char *name = take_line(machine);

	(void)operand;
	return module && name &&
	       push_new(machine, (struct pickled){ .kind = PICKLE_NAME,
						   .text = text_format(machine->arena, "%s.%s",
								       module, name) });
}

static bool do_tuple(struct machine *machine, uint64_t count)
{
	struct pickled tuple = { .kind = PICKLE_LIST };
	struct values items;

	if (!pop(machine, count, &items))
		return false;
	add_items(machine, &tuple, &items);
	return push_new(machine, tuple);
}

/* A list, a map and an object such as an OrderedDict all take their items alike. */
static bool do_add(struct machine *machine, uint64_t count)
{
	struct values items;

	if (!pop(machine, count, &items) || !top(machine) || top(machine)->kind < PICKLE_LIST)
		return false;
	add_items(machine, top(machine), &items);
	return true;
}

/* Where Python would call something. */
static bool do_object(struct machine *machine, uint64_t count)
{
	struct values arguments;

	return pop(machine, count, &arguments) && do_empty(machine, PICKLE_OBJECT);
}

static bool do_build(struct machine *machine, uint64_t count)
{
	struct values state;

	if (!pop(machine, count, &state) || !top(machine))
		return false;
	struct pickled *object = top(machine);
	struct pickled *attributes = state.items[0];

	/* They are moved, since a copy for each of many objects would not be bounded. */
	if (object->kind == PICKLE_OBJECT && attributes->kind == PICKLE_MAP) {
		object->items = attributes->items;
		object->count = attributes->count;
		*attributes = (struct pickled){ .kind = PICKLE_MAP };
	}
	return true;
}

static bool do_memoize(struct machine *machine, uint64_t operand)
{
	(void)operand;
	if (!top(machine))
		return false;
	append(machine->arena, &machine->memo.items, &machine->memo.count, top(machine));
	return true;
}

/* Python numbers them in order. */
static bool do_put(struct machine *machine, uint64_t index)
{
	return index == machine->memo.count && do_memoize(machine, index);
}

static bool do_get(struct machine *machine, uint64_t index)
{
	return index < machine->memo.count && push(machine, machine->memo.items[index]);
}

#define STOP '.'

/* The operand is read from the `width` bytes that follow, or else is `fixed`. */
static const struct {
	action *run;
	unsigned char width;
	unsigned char fixed;
} opcodes[UINT8_MAX + 1] = {
	[0x80] = { do_nothing, 1, 0 },	       /* PROTO */
	[0x95] = { do_nothing, 8, 0 },	       /* FRAME */
	['('] = { do_mark, 0, 0 },	       /* MARK */
	['N'] = { do_empty, 0, PICKLE_NONE },  /* NONE */
	[']'] = { do_empty, 0, PICKLE_LIST },  /* EMPTY_LIST */
	[')'] = { do_empty, 0, PICKLE_LIST },  /* EMPTY_TUPLE */
	[0x8f] = { do_empty, 0, PICKLE_LIST }, /* EMPTY_SET */
	['}'] = { do_empty, 0, PICKLE_MAP },   /* EMPTY_DICT */
	[0x88] = { do_switch, 0, 1 },	       /* NEWTRUE */
	[0x89] = { do_switch, 0, 0 },	       /* NEWFALSE */
	['K'] = { do_integer, 1, 0 },	       /* BININT1 */
	['M'] = { do_integer, 2, 0 },	       /* BININT2 */
	['J'] = { do_signed, 4, 0 },	       /* BININT */
	[0x8a] = { do_long, 1, 0 },	       /* LONG1 */
	['G'] = { do_real, 8, 0 },	       /* BINFLOAT */
	['X'] = { do_text, 4, 0 },	       /* BINUNICODE */
	[0x8c] = { do_text, 1, 0 },	       /* SHORT_BINUNICODE */
	['B'] = { do_bytes, 4, 0 },	       /* BINBYTES */
	['C'] = { do_bytes, 1, 0 },	       /* SHORT_BINBYTES */
	['c'] = { do_name, 0, 0 },	       /* GLOBAL */
	['t'] = { do_tuple, 0, 0 },	       /* TUPLE */
	[0x91] = { do_tuple, 0, 0 },	       /* FROZENSET */
	[0x85] = { do_tuple, 0, 1 },	       /* TUPLE1 */
	[0x86] = { do_tuple, 0, 2 },	       /* TUPLE2 */
	[0x87] = { do_tuple, 0, 3 },	       /* TUPLE3 */
	['a'] = { do_add, 0, 1 },	       /* APPEND */
	['s'] = { do_add, 0, 2 },	       /* SETITEM */
	['e'] = { do_add, 0, 0 },	       /* APPENDS */
	['u'] = { do_add, 0, 0 },	       /* SETITEMS */
	[0x90] = { do_add, 0, 0 },	       /* ADDITEMS */
	['Q'] = { do_object, 0, 1 },	       /* BINPERSID */
	['R'] = { do_object, 0, 2 },	       /* REDUCE */
	[0x81] = { do_object, 0, 2 },	       /* NEWOBJ */
	[0x93] = { do_object, 0, 2 },	       /* STACK_GLOBAL */
	['b'] = { do_build, 0, 1 },	       /* BUILD */
	['q'] = { do_put, 1, 0 },	       /* BINPUT */
	['r'] = { do_put, 4, 0 },	       /* LONG_BINPUT */
	[0x94] = { do_memoize, 0, 0 },	       /* MEMOIZE */
	['h'] = { do_get, 1, 0 },	       /* BINGET */
	['j'] = { do_get, 4, 0 },	       /* LONG_BINGET */
};

const struct pickled *pickle_read(struct arena *arena, const char *bytes, size_t length)
{
	struct machine machine = { .arena = arena, .at = (const unsigned char *)bytes };

	machine.stack.items = arena_alloc(arena, PICKLE_MAX_DEPTH, sizeof(struct pickled *));
	machine.end = machine.at + number_min((long)length, PICKLE_MAX_BYTES);
	for (long done = 0; done < PICKLE_MAX_OPCODES && machine.at < machine.end; done++) {
		unsigned char opcode = *machine.at++;
		const unsigned char *operand = take(&machine, opcodes[opcode].width);

		if (opcode == STOP)
			return top(&machine);
		if (!opcodes[opcode].run || !operand)
			return NULL;
		uint64_t number = little_endian(operand, opcodes[opcode].width);

		if (!opcodes[opcode].run(&machine, number + opcodes[opcode].fixed))
			return NULL;
	}
	return NULL;
}

const struct pickled *pickle_get(const struct pickled *map, const char *key)
{
	for (size_t i = 0; map && map->kind >= PICKLE_MAP && i + 1 < map->count; i += 2)
		if (text_equal(map->items[i]->text, key))
			return map->items[i + 1];
	return NULL;
}

static const char *print_plain(struct arena *arena, const struct pickled *value)
{
	switch (value->kind) {
	case PICKLE_NONE:
		return "None";
	case PICKLE_SWITCH:
		return value->integer ? "True" : "False";
	case PICKLE_INTEGER:
		return text_format(arena, "%ld", value->integer);
	case PICKLE_REAL:
		return text_format(arena, "%.15g", value->real);
	default:
		if (!value->text || strnlen(value->text, LIMIT_VALUE_BYTES) == LIMIT_VALUE_BYTES)
			return NULL;
		return value->text;
	}
}

const char *pickle_print(struct arena *arena, const struct pickled *value)
{
	struct text items = { .arena = arena };

	if (!value)
		return NULL;
	if (value->kind != PICKLE_LIST)
		return print_plain(arena, value);
	for (size_t i = 0; i < value->count; i++) {
		const char *item = print_plain(arena, value->items[i]);
		const char *quote = value->items[i]->kind == PICKLE_TEXT ? "'" : "";

		if (!item || items.length > LIMIT_VALUE_BYTES)
			return NULL;
		text_separate(&items, ", ");
		text_add(&items, "%s%s%s", quote, item, quote);
	}
	return text_format(arena, "[%s]", text_string(&items));
}
