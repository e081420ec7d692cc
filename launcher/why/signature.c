#include "launcher/why/signature.h"

#include "core/base/text.h"

const char *const cause_names[CAUSE_COUNT] = {
	"none",	     "unknown",	   "gpu-memory", "host-memory", "gpu-fault",	"cuda-error",
	"network",   "hang",	   "nan",	 "exception",	"signal",	"file",
	"container", "rendezvous", "time-limit", "cancelled",	"node-failure",
};

const struct signature signatures[] = {
#define SIGNATURE(its_cause, its_role, its_retry, ...) \
	{ CAUSE_##its_cause, ROLE_##its_role, RETRY_##its_retry, .pattern = __VA_ARGS__ },
#define HARMLESS(its_pattern) { CAUSE_NONE, ROLE_HARMLESS, .pattern = (its_pattern) },
#include "launcher/why/signatures.def"
};

const size_t signature_count = COUNT_OF(signatures);

const struct signature *signature_of_state(const char *state)
{
	for (size_t i = 0; state && i < signature_count; i++)
		if (text_equal(signatures[i].state, state))
			return &signatures[i];
	return NULL;
}
