/* The arguments of one of Megatron-Bridge's runners, one on each line. The first picks a start. */
#include "core/rules/judge.h"
#include "launcher/bridge/command.h"
#include "tests/fuzz/support.h"

static const char *const starts[] = {
	"run_recipe.py",
	"run_recipe.py --recipe deepseek_v3_pretrain_256gpu_gb200_bf16_config",
	"run_recipe.py --recipe nemotron_3_super_sft_config",
	"train.py --recipe llama3_8b_pretrain_config",
	"run_script.py -m kimi -mr kimi_k2 -g gb200 -ng 512",
};

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	/* A table stays mapped, so all inputs share them. */
	static struct arena lasting;
	static struct bridge_tables *tables;

	if (!tables) {
		tables = bridge_tables_in(&lasting, SOURCE_DIR "/etc");
		for (unsigned release = OLDEST_BRIDGE; release <= NEWEST_BRIDGE; release *= 2)
			bridge_table(&lasting, tables, release);
	}
	const char *start = starts[(unsigned char)*bytes % COUNT_OF(starts)];
	struct trainer_command command = { .words = words_split(arena, start, " ") };
	struct plan plan = plan_resolve(fuzz_recipe(arena, NULL, "gpu=gb200"), NULL, 256, 4);
	struct findings findings = { .arena = arena };

	words_add_all(arena, &command.words, words_split(arena, bytes + (length > 0), "\n"));
	bridge_resolve(arena, &(struct bridge_place){ tables, .plan = &plan }, &command);
	struct run run = run_from_command(arena, &command, &(struct run_context){ .plan = &plan });

	judge_run(&run, ALL_PHASES, &findings);
	fuzz_findings(&findings);
}
