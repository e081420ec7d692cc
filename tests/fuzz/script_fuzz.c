/* A job script's #SBATCH lines and statements; then the text as srun's words and as records. */
#include "core/base/record.h"
#include "core/command/program.h"
#include "launcher/rehearse/inside/syntax.h"
#include "launcher/rehearse/launch.h"
#include "launcher/rehearse/slurm_words.h"
#include "tests/fuzz/support.h"

static void records_read_back(struct arena *arena, const struct words *words)
{
	struct text text = { .arena = arena };

	record_add(&text, "words", words);
	struct records records = records_parse(arena, text_string(&text));
	struct words back = records_fields(&records, "words");
	promise(back.count == words->count);
	for (size_t i = 0; i < back.count; i++)
		promise(text_equal(back.items[i], words->items[i]));
}

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	struct findings findings = { .arena = arena };
	struct script script = { .name = "job.sh",
				 .text = bytes,
				 .options = script_directives(arena, bytes) };
	struct start start = { .words = words_split(arena, bytes, " \n") };
	struct size size = { .nodes = (long)length % 3, .gpus_per_node = (long)length % 5 };

	script_check_directives(&script, &findings);
	program_is_shell_script(arena, bytes);
	const struct syntax *all = syntax_parse(arena, bytes);
	for (const struct syntax *node = all; node; node = syntax_walk(all, node))
		promise(node->first_line <= node->last_line);
	records_parse(arena, bytes);
	records_read_back(arena, &start.words);
	/* An option such as --SMOE_REHEARSAL_NPROC=8 stands for that variable. */
	start.words = slurm_words_read(arena, start.words, &start.variables);
	start.last = start.variables;
	if (start.words.count)
		launch_judge(&start, &(struct launch_setting){ &size, "/tmp/job", 0, 1, true },
			     &findings);
	fuzz_findings(&findings);
}
