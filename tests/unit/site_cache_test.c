#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job_submit/site_cache.h"
#include "tests/unit/support.h"

static char directory[] = "/tmp/smoe-cache.XXXXXX";

static const char *place(const char *name)
{
	return text_format(arena, "%s/%s", directory, name);
}

static void put(const char *name, const char *text)
{
	FILE *file = fopen(place(name), "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static long tp_of(struct site_cache *cache, const char *name)
{
	struct error error;
	const struct recipe *recipe = site_cache_recipe(cache, name, &error);

	return recipe ? recipe_number(recipe, KEY_TP) : -1;
}

/* One test, since files have to age for seconds before the cache relies on their times. */
TEST(keeps_settled_files_and_notices_every_kind_of_edit)
{
	umask(022);
	assert_non_null(mkdtemp(directory));
	assert_int_equal(mkdir(place("first"), 0755) | mkdir(place("second"), 0755), 0);
	put("site.yaml", "{recipe_dirs: [first, second], mode: warn}");
	put("second/parent.yaml", "tp: 2");
	put("second/child.yaml", "extends: parent");
	put("second/shadowed.yaml", "tp: 2");
	struct site_cache cache = { .site_file = place("site.yaml"),
				    .data_dir = directory,
				    .trust = { geteuid() } };
	struct error error;

	assert_int_equal(site_cache_refresh(&cache), SITE_LOADED);
	while (!cache.site_reading.settled) {
		usleep(100000);
		assert_int_equal(site_cache_refresh(&cache), SITE_UNCHANGED);
	}
	const struct site *kept = cache.site;
	assert_int_equal(site_cache_refresh(&cache), SITE_UNCHANGED);
	assert_ptr_equal(cache.site, kept);
	assert_int_equal(tp_of(&cache, "child") + tp_of(&cache, "shadowed"), 4);
	assert_null(site_cache_recipe(&cache, place("second/child.yaml"), &error));

	put("second/parent.yaml", "tp: 4");
	assert_int_equal(tp_of(&cache, "child"), 4);
	put("first/shadowed.yaml", "tp: 8");
	assert_int_equal(tp_of(&cache, "shadowed"), 8);

	put("site.yaml", "{recipe_dirs: [first, second], mode: worn}");
	assert_int_equal(site_cache_refresh(&cache), SITE_BROKEN);
	assert_int_equal(site_cache_refresh(&cache), SITE_UNCHANGED);
	assert_int_equal(remove(place("site.yaml")), 0);
	assert_int_equal(site_cache_refresh(&cache), SITE_BROKEN);
	assert_true(cache.site->warn_only);
	put("site.yaml", "");
	assert_int_equal(site_cache_refresh(&cache), SITE_LOADED);
	assert_int_equal(tp_of(&cache, "child"), -1);

	site_cache_release(&cache);
	struct words names = words_split(arena,
					 "site.yaml first/shadowed.yaml first second/parent.yaml "
					 "second/child.yaml second/shadowed.yaml second",
					 " ");
	for (size_t i = 0; i < names.count; i++)
		assert_int_equal(remove(place(names.items[i])), 0);
	assert_int_equal(remove(directory), 0);
}

TEST_MAIN(CASE(keeps_settled_files_and_notices_every_kind_of_edit))
