#include "core/plan/gpu.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

static const struct gpu gpus[] = {
#define GPU(title, ...) { .name = (title), __VA_ARGS__ },
#include "core/recipe/gpus.def"
#undef GPU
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

bool gpu_stands_in(const struct gpu *gpu, const char *name)
{
	return gpu && gpu->stands_in && text_equal(gpu->tuned_as, name);
}
