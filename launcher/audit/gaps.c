#include "launcher/audit/gaps.h"

#include "launcher/audit/tres.h"

static void add(struct arena *arena, struct gaps *gaps, const char *name, const char *format, ...)
	PRINTF_LIKE(4, 5);

static void add(struct arena *arena, struct gaps *gaps, const char *name, const char *format, ...)
{
	struct text message = { .arena = arena };

	TEXT_ADD_ARGUMENTS(&message, format);
	APPEND(arena, gaps->items, gaps->count, (struct gap){ name, message.data });
}

static void add_slurms(const struct cluster *cluster, const struct replay *replay,
		       struct gaps *gaps)
{
	struct arena *arena = cluster->arena;
	struct tres_setup setup = tres_setup_of(cluster);

	if (cluster_may_hide(cluster, "jobs"))
		add(arena, gaps, "private-jobs",
		    "PrivateData hides other users' jobs unless you are root or a Slurm operator");
	if (!cluster_has_database(cluster)) {
		add(arena, gaps, "no-accounting",
		    "this cluster has no slurmdbd, so only the queue was read");
		return;
	}
	if (!setup.tracks_gpus)
		add(arena, gaps, "gpus-untracked",
		    "sacct shows no GPUs, so %ld past job%s that a policy covers could not be "
		    "sized; "
		    "for later jobs, add gres/gpu to AccountingStorageTRES in slurm.conf",
		    replay->unsized, plural(replay->unsized));
	if (setup.hides_shares)
		add(arena, gaps, "shards-untracked",
		    "past jobs with shards or MPS count as having no GPU; for later jobs, add "
		    "gres/shard or gres/mps to AccountingStorageTRES in slurm.conf");
}

struct gaps gaps_find(const struct cluster *cluster, const struct replay *replay)
{
	struct arena *arena = cluster->arena;
	struct gaps gaps = { 0 };
	const char *since = "no job has a record of the controller's check";

	if (replay->first_recorded)
		since = text_format(arena,
				    "the first record of the controller's check is in job %ld",
				    replay->first_recorded);
	add_slurms(cluster, replay, &gaps);
	if (replay->unrecorded)
		add(arena, &gaps, "recipe-unrecorded",
		    "%s, so %ld job%s refused for lack of a recipe may have named one where Slurm "
		    "does not show it, as in an #SBATCH line",
		    since, replay->unrecorded, plural(replay->unrecorded));
	if (replay->from_submit_line)
		add(arena, &gaps, "recipe-from-submit-line",
		    "for %ld job%s, only the command line shows the recipe; overrides and skips in "
		    "#SBATCH lines are not seen",
		    replay->from_submit_line, plural(replay->from_submit_line));
	if (replay->unsure > replay->unsized)
		add(arena, &gaps, "recipe-unknown",
		    "a job is unsure if the policy goes by what Slurm does not keep: the contents "
		    "of "
		    "a user's or a removed recipe, an inherited plan, or the end of a long list of "
		    "overrides");
	return gaps;
}
