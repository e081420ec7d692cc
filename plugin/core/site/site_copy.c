#include "core/site/site_copy.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

#define HEADER "site1;"
#define WHOLE_END "whole"
#define PARTIAL_END "partial"

/* The copy grows by pieces, each of which goes in whole or not at all. */
struct writer {
	struct text copy;
	struct text piece;
	bool partial;
};

static void add_text(struct writer *writer, const char *name, const char *value)
{
	if (value)
		text_add(&writer->piece, "%s=%s;", name, text_encode(writer->piece.arena, value));
}

static void add_number(struct writer *writer, const char *name, long number)
{
	if (number)
		text_add(&writer->piece, "%s=%ld;", name, number);
}

static void add_each(struct writer *writer, const char *name, const struct words *values)
{
	for (size_t i = 0; i < values->count; i++)
		add_text(writer, name, values->items[i]);
}

static void add_variables(struct writer *writer, const char *prefix, const struct variables *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct variable *variable = &list->items[i];

		text_add(&writer->piece, "%s%s", prefix, variable->name);
		if (variable->value)
			text_add(&writer->piece, "=%s",
				 text_encode(writer->piece.arena, variable->value));
		text_add(&writer->piece, ";");
	}
}

static void end_piece(struct writer *writer)
{
	struct text *piece = &writer->piece;

	if (writer->copy.length + piece->length + strlen(PARTIAL_END) <= SITE_COPY_MAX_BYTES)
		text_append(&writer->copy, text_string(piece), piece->length);
	else
		writer->partial = true;
	*piece = (struct text){ .arena = piece->arena };
}

static void write_partition(struct writer *writer, const struct partition *partition)
{
	add_text(writer, "partition", partition->name);
	add_text(writer, "gpu", partition->gpu);
	add_number(writer, "gpus_per_node", partition->gpus_per_node);
	add_number(writer, "no_gpus", partition->no_gpus);
	add_number(writer, "gpu_request", partition->gpu_request);
	add_number(writer, "shared_nodes", partition->shared_nodes);
	add_text(writer, "mem", partition->mem);
	add_number(writer, "segment", partition->segment);
	add_number(writer, "max_segment", partition->max_segment);
	if (partition->release)
		add_text(writer, "megatron",
			 releases_text(writer->piece.arena, partition->release));
	if (partition->bridge)
		add_text(writer, "bridge", bridge_release_name(partition->bridge));
	for (size_t i = 0; i < partition->node_type_count; i++) {
		const struct node_type *type = &partition->node_types[i];

		add_text(writer, "type", type->name);
		add_number(writer, "type.gpus_per_node", type->gpus_per_node);
		add_text(writer, "type.gres_type", type->gres_type);
		add_text(writer, "type.feature", type->feature);
	}
	add_variables(writer, "locked.", &partition->locked_env);
	add_variables(writer, "env.", &partition->env);
	end_piece(writer);
	if (!partition->nvlink_domains.count)
		return;
	add_text(writer, "partition", partition->name);
	add_each(writer, "domain", &partition->nvlink_domains);
	end_piece(writer);
}

static void write_partitions(struct writer *writer, const struct site *site, const char *list)
{
	struct arena *arena = writer->copy.arena;
	struct words names = site_partition_names(arena, site, list);
	bool *first = arena_alloc(arena, site->partition_count, sizeof(*first));

	/* A partition whose settings do not fit must not get those of `default` instead. */
	for (size_t i = 0; i < site->partition_count; i++) {
		add_text(writer, "partition", site->partitions[i].name);
		end_piece(writer);
	}
	for (size_t i = 0; i < names.count && i < LIMIT_PARTITIONS; i++) {
		const struct partition *partition = site_partition(site, names.items[i]);

		if (partition->name)
			first[partition - site->partitions] = true;
	}
	for (size_t i = 0; i < site->partition_count; i++)
		if (first[i])
			write_partition(writer, &site->partitions[i]);
	for (size_t i = 0; i < site->partition_count; i++)
		if (!first[i])
			write_partition(writer, &site->partitions[i]);
}

const char *site_copy_write(struct arena *arena, const struct site *site, const char *partitions)
{
	struct writer writer = { .copy.arena = arena, .piece.arena = arena };

	if (!site->path)
		return NULL;
	text_add(&writer.copy, HEADER);
	add_text(&writer, "path", site->path);
	end_piece(&writer);
	add_text(&writer, "default_partition", site->default_partition);
	add_each(&writer, "recipe_dir", &site->recipe_dirs);
	end_piece(&writer);
	add_variables(&writer, "locked.", &site->locked_env);
	end_piece(&writer);
	add_variables(&writer, "env.", &site->env);
	end_piece(&writer);
	write_partitions(&writer, site, partitions);
	text_add(&writer.copy, "%s", writer.partial ? PARTIAL_END : WHOLE_END);
	return writer.copy.data;
}

struct reader {
	struct arena *arena;
	struct site *site;
	struct partition *partition; /* that the fields belong to; NULL before the first */
};

static struct partition *open_partition(struct arena *arena, struct site *site, const char *name)
{
	for (size_t i = 0; i < site->partition_count; i++)
		if (text_equal(site->partitions[i].name, name))
			return &site->partitions[i];
	APPEND(arena, site->partitions, site->partition_count, (struct partition){ .name = name });
	return &site->partitions[site->partition_count - 1];
}

static void read_type_field(struct node_type *type, const char *name, const char *value)
{
	if (text_equal(name, "type.gpus_per_node"))
		type->gpus_per_node = number_or(value, 0, LIMIT_GPUS_PER_NODE, 0);
	else if (text_equal(name, "type.gres_type"))
		type->gres_type = value;
	else if (text_equal(name, "type.feature"))
		type->feature = value;
}

static void read_partition_field(struct arena *arena, struct partition *partition, const char *name,
				 const char *value)
{
	if (text_equal(name, "gpu"))
		partition->gpu = value;
	else if (text_equal(name, "gpus_per_node"))
		partition->gpus_per_node = number_or(value, 0, LIMIT_GPUS_PER_NODE, 0);
	else if (text_equal(name, "no_gpus"))
		partition->no_gpus = true;
	else if (text_equal(name, "gpu_request"))
		partition->gpu_request = (enum gpu_request)number_or(value, 0, GPU_REQUEST_NONE, 0);
	else if (text_equal(name, "shared_nodes"))
		partition->shared_nodes = true;
	else if (text_equal(name, "mem"))
		partition->mem = value;
	else if (text_equal(name, "segment"))
		partition->segment = (enum segment_choice)number_or(value, 0, SEGMENT_NONE, 0);
	else if (text_equal(name, "max_segment"))
		partition->max_segment = number_or(value, 0, LIMIT_SIZE, 0);
	else if (text_equal(name, "megatron"))
		partition->release = release_find(value);
	else if (text_equal(name, "bridge"))
		partition->bridge = bridge_release_find(value);
	else if (text_equal(name, "domain"))
		words_add(arena, &partition->nvlink_domains, value);
	else if (text_equal(name, "type"))
		APPEND(arena, partition->node_types, partition->node_type_count,
		       (struct node_type){ .name = value });
	else if (partition->node_type_count)
		read_type_field(&partition->node_types[partition->node_type_count - 1], name,
				value);
}

static void read_setting(struct reader *reader, const char *name, const char *value)
{
	struct site *site = reader->site;

	if (text_equal(name, "partition"))
		reader->partition = open_partition(reader->arena, site, value);
	else if (reader->partition)
		read_partition_field(reader->arena, reader->partition, name, value);
	else if (text_equal(name, "path"))
		site->path = value;
	else if (text_equal(name, "default_partition"))
		site->default_partition = value;
	else if (text_equal(name, "recipe_dir"))
		words_add(reader->arena, &site->recipe_dirs, value);
}

static bool read_field(struct reader *reader, const char *field)
{
	struct arena *arena = reader->arena;
	struct partition *partition = reader->partition;
	const char *equals = strchrnul(field, '=');
	const char *name = arena_strndup(arena, field, (size_t)(equals - field));
	const char *value = *equals ? text_decode(arena, equals + 1) : NULL;
	struct error error;

	if (*equals && !value)
		return false;
	struct variables *env = &reader->site->env;
	struct variables *locked = &reader->site->locked_env;

	if (partition) {
		env = &partition->env;
		locked = &partition->locked_env;
	}
	if (text_after(name, "env."))
		return variables_accept(arena, env,
					(struct variable){ text_after(name, "env."), value, NULL },
					&error);
	if (text_after(name, "locked."))
		return variables_accept(
			arena, locked,
			(struct variable){ text_after(name, "locked."), value, NULL }, &error);
	if (value)
		read_setting(reader, name, value);
	return true;
}

bool site_copy_read(struct arena *arena, const char *text, struct site_copy *copy)
{
	struct reader reader = { .arena = arena, .site = &copy->site };

	*copy = (struct site_copy){ 0 };
	if (!text || !text_after(text, HEADER) ||
	    strnlen(text, SITE_COPY_MAX_BYTES + 1) > SITE_COPY_MAX_BYTES)
		return false;
	struct words fields = words_split(arena, text, ";");
	const char *last = fields.items[fields.count - 1];

	for (size_t i = 1; i + 1 < fields.count; i++)
		if (!read_field(&reader, fields.items[i]))
			return false;
	copy->partial = text_equal(last, PARTIAL_END);
	return copy->partial || text_equal(last, WHOLE_END);
}
