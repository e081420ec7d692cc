#include "core/site/node_types.h"

#include <string.h>

#include "core/base/text.h"

static bool has_feature(const struct node_type *type, const char *name, size_t length)
{
	return type->feature && strlen(type->feature) == length &&
	       strncmp(type->feature, name, length) == 0;
}

/* Any node may have a feature that the site file does not mention. */
static bool may_have_feature(const struct partition *partition, const struct node_type *type,
			     const char *name, size_t length)
{
	for (size_t i = 0; i < partition->node_type_count; i++)
		if (has_feature(&partition->node_types[i], name, length))
			return has_feature(type, name, length);
	return true;
}

/* Slurm reads & and | from left to right. With counts or brackets, a job's nodes may differ. */
static bool may_meet(const struct partition *partition, const struct node_type *type,
		     const char *constraint)
{
	bool met = true;

	if (!constraint || strpbrk(constraint, "[]()*"))
		return true;
	for (char before = '&'; before;) {
		size_t length = strcspn(constraint, "&,|");
		bool has = may_have_feature(partition, type, constraint, length);

		if (before == '|')
			met |= has;
		else
			met &= has;
		before = constraint[length];
		constraint += length + 1;
	}
	return met;
}

/* Likewise any node with GPUs may have a type that the site file does not mention. */
static bool may_have_gres(const struct partition *partition, const struct node_type *type,
			  const char *gres_type)
{
	for (size_t i = 0; gres_type && i < partition->node_type_count; i++)
		if (text_equal(partition->node_types[i].gres_type, gres_type))
			return text_equal(type->gres_type, gres_type);
	return !gres_type || (type->gpus_per_node && !type->gres_type);
}

bool node_type_possible(const struct partition *partition, const struct node_type *type,
			const char *gres_type, const char *constraint)
{
	return may_have_gres(partition, type, gres_type) && may_meet(partition, type, constraint);
}

const char *node_type_constraint(struct arena *arena, const struct node_type *type,
				 const char *constraint)
{
	if (!constraint || !*constraint)
		return type->feature;
	return text_format(arena, "%s&%s", constraint, type->feature);
}

static bool is_count(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

const char *node_type_gres(struct arena *arena, const struct node_type *type, const char *list,
			   bool bare)
{
	struct words items = words_split(arena, list, ",");

	for (size_t i = 0; i < items.count; i++) {
		const char *item = items.items[i];
		const char *name = item;

		if (text_after(item, "gres") && item[strlen("gres")])
			name += strlen("gres/");
		const char *rest = text_after(name, "gpu");

		if (rest && (!*rest || (strchr(":=", *rest) && is_count(rest + 1))))
			items.items[i] = text_format(arena, "%.*s:%s%s", (int)(rest - item), item,
						     type->gres_type, rest);
		else if (bare && is_count(item))
			items.items[i] = text_format(arena, "%s:%s", type->gres_type, item);
	}
	return words_join(arena, &items, ",");
}
