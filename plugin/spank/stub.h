/* The stub's own files. Every job on the site runs this code, so it links only the C library. */
#ifndef SMOE_SPANK_STUB_H
#define SMOE_SPANK_STUB_H

#include "spank/plugin.h"

/* stub_module.c: what a module exports. NULL if it cannot be used; the error is for the user. */
const void *stub_open_module(struct plugin *plugin, const struct module_kind *kind,
			     struct error *error);

/* stub_client.c: sbatch, salloc and srun. */
void stub_client_init(struct plugin *plugin);
void stub_client_post_opt(spank_t spank, struct plugin *plugin);
void stub_client_before_launch(spank_t spank, struct plugin *plugin);

/* stub_node.c: slurmstepd. */
void stub_node_user_init(spank_t spank, struct plugin *plugin);
void stub_node_task_init(spank_t spank, struct plugin *plugin);
void stub_node_exit(void);

#endif
