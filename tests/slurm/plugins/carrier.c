/* A user's own SPANK plugin: it puts $CARRIED_PLAN into the job where smoe's would put a plan. */
#include <slurm/spank.h>
#include <stdlib.h>

SPANK_PLUGIN(carrier, 1)

int slurm_spank_init_post_opt(spank_t spank, __attribute__((unused)) int count,
			      __attribute__((unused)) char **arguments)
{
	const char *plan = getenv("CARRIED_PLAN");

	if (plan && !spank_remote(spank))
		spank_job_control_setenv(spank, "SMOE_PLAN", plan, 1);
	return 0;
}
