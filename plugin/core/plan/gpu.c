#include "core/plan/gpu.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

/* Memory is nvidia-smi's total, rounded up to whole GiB. */
static const struct gpu gpus[] = {
	{ "h100", false, false, 8, 8, 80 },	     /* 81559 MiB */
	{ "b200", true, false, 8, 8, 180 },	     /* 183359 MiB */
	{ "b300", true, false, 8, 8, 269 },	     /* 275040 MiB */
	{ "gb200", true, true, 4, NVL72_GPUS, 186 }, /* 189471 MiB */
	{ "gb300", true, true, 4, NVL72_GPUS, 278 }, /* 284208 MiB */
};

const struct gpu *gpu_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(gpus); i++)
		if (text_equal(gpus[i].name, name))
			return &gpus[i];
	return NULL;
}

bool gpu_type_is(const char *type, const char *name)
{
	for (const char *at = strcasestr(type, name); at; at = strcasestr(at + 1, name)) {
		bool tail_of_grace_name = at > type && tolower((unsigned char)at[-1]) == 'g';

		if (!tail_of_grace_name && !isdigit((unsigned char)at[strlen(name)]))
			return true;
	}
	return false;
}

const struct gpu *gpu_of_type(const char *type)
{
	for (size_t i = 0; type && i < COUNT_OF(gpus); i++)
		if (gpu_type_is(type, gpus[i].name))
			return &gpus[i];
	return NULL;
}
