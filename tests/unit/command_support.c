#include "tests/unit/command_support.h"

#include "core/job/amend.h"
#include "launcher/import/import.h"

static struct words cell_words(const struct sheet *sheet, size_t row, const char *column)
{
	const char *cell = sheet_cell(sheet, row, column);

	return words_split(arena, text_equal(cell, "-") ? "" : cell, " ");
}

static const char *command_of(const struct sheet *bases, const struct sheet *cases, size_t row)
{
	struct words drop = cell_words(cases, row, "drop");
	struct words kept = { 0 };
	size_t base = 0;
	bool dropping = false;

	while (!text_equal(sheet_cell(bases, base, "base"), sheet_cell(cases, row, "base")))
		base++;
	struct words flags = cell_words(bases, base, "flags");
	for (size_t i = 0; i < flags.count; i++) {
		if (text_after(flags.items[i], "--"))
			dropping = words_contain(&drop, flags.items[i]);
		if (!dropping)
			words_add(arena, &kept, flags.items[i]);
	}
	words_add_all(arena, &kept, cell_words(cases, row, "add"));
	const char *line = words_join(arena, &kept, " ");
	return text_format(arena, "python pretrain_%s.py %s",
			   strstr(line, " --hybrid-layer-pattern") ||
					   strstr(line, " --hybrid-override-pattern")
				   ? "hybrid"
				   : "gpt",
			   line);
}

struct command_table command_table_read(void)
{
	struct command_table table = { sheet_read(source_path("tests/fixtures/commands/bases.tsv")),
				       sheet_read(source_path(
					       "tests/fixtures/commands/commands.tsv")) };

	assert_true(table.cases.count > 3000);
	return table;
}

struct command_case command_case_at(const struct command_table *table, size_t row, bool stated)
{
	const struct sheet *cases = &table->cases;
	const char *tag = sheet_cell(cases, row, "release");
	const char *release = text_after(tag, "0.") ? tag : "0.20";
	struct words variables = cell_words(cases, row, "env");

	return (struct command_case){
		.id = sheet_cell(cases, row, "id"),
		.set = text_format(arena, "gpu=%s,gpus=%s,megatron=%.4s",
				   sheet_cell(cases, row, "gpu"), sheet_cell(cases, row, "gpus"),
				   stated ? release : "none"),
		.variables = words_join(arena, &variables, " "),
		.line = command_of(&table->bases, cases, row),
		.starts = text_equal(sheet_cell(cases, row, "verdict"), "ok")
	};
}

const char *const *environment_from(const char *variables)
{
	struct words environment = words_split(arena, variables, " ");

	words_add(arena, &environment, NULL);
	return environment.items;
}

void override(struct recipe *recipe, const char *set)
{
	struct error error;

	if (!amend_recipe_texts(arena, NULL, recipe, &(struct words){ &set, 1 }, &error))
		fail_msg("%s", error.message);
}

struct job job_of_command(const char *set, const char *variables, const char *line)
{
	struct words words = words_split(arena, line, " ");
	struct invocation *command = arena_alloc(arena, 1, sizeof(*command));

	*command = command_inspect(arena, &words);
	struct run *run = import_as_job(arena, &command->first);
	override(run->flags.recipe, set);
	return (struct job){ .recipe = run->flags.recipe,
			     .environment = environment_from(variables),
			     .command = command,
			     .run = run };
}
