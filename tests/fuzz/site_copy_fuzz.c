/* A job's copy of the site's settings, which a task takes from the user. */
#include <stdlib.h>

#include "core/site/site_copy.h"
#include "tests/fuzz/support.h"

void fuzz(struct arena *arena, const char *bytes, __attribute__((unused)) size_t length)
{
	struct site_copy copy;

	if (!site_copy_read(arena, bytes, &copy))
		return;
	const char *again = site_copy_write(arena, &copy.site, NULL);
	if (again && !site_copy_read(arena, again, &copy))
		abort();
}
