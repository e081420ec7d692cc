/* A site file, and a job that its partitions, variables and policies then judge. */
#include "tests/fuzz/support.h"

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	struct site site = { 0 };
	struct error error;
	const struct node *root =
		document_parse(arena, "site.yaml", bytes, length, DUPLICATES_REFUSED, &error);

	if (!root || !site_from_document(arena, root, &site, &error)) {
		fuzz_message(arena, error.message);
		return;
	}
	struct job job = { .recipe = fuzz_recipe(arena, "nemotron3-ultra-256", "ep=32"),
			   .site = &site,
			   .partitions = length % 2 ? NULL : "batch,debug",
			   .identity = { .user = "user", .account = "research", .qos = "normal" },
			   .environment = (const char *[]){ "NCCL_NVLS_ENABLE=1", NULL } };
	fuzz_job(arena, &job);
}
