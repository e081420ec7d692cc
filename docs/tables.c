/*
 * Prints one of the manual's reference tables from the code's own table, as Markdown or as scdoc.
 * docs/refresh puts them into the pages.
 *
 *   tables md|scd TABLE [PART]
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/env/derive.h"
#include "core/rules/rule.h"

#define MAN_TEXT_WIDTH 72

struct page {
	struct arena *arena;
	bool man;
};

static _Noreturn void give_up(const char *problem, const char *name)
{
	fprintf(stderr, "docs/tables.c: %s %s\n", problem, name);
	exit(EXIT_FAILURE);
}

/* The tables' text is plain, but for code in backquotes. */
static const char *marked_up(const struct page *page, const char *plain)
{
	struct text text = { .arena = page->arena };
	bool in_code = false;

	for (const char *at = plain; *at; at++) {
		bool in_word = at > plain && isalnum((unsigned char)at[-1]);
		bool special = *at == '|' || (*at == '*' && !in_code);

		if (page->man)
			special = *at == '*' || *at == '\\' || (*at == '_' && !in_word);
		in_code ^= *at == '`';
		text_add(&text, "%s%c", special ? "\\" : "", page->man && *at == '`' ? '*' : *at);
	}
	return text_string(&text);
}

/* scdoc takes some characters at the start of a line for a list, a table or a comment. */
static void print_indented(const struct page *page, const char *text)
{
	struct words words = words_split(page->arena, text, " ");
	size_t column = 0;

	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		if (!i || column + strlen(word) > MAN_TEXT_WIDTH) {
			printf("\n\t%s", strchr("-.#[]|:;", *word) ? "\\" : "");
			column = 0;
		}
		printf("%s%s", column ? " " : "", word);
		column += strlen(word) + 1;
	}
	putchar('\n');
}

static void print_head(const struct page *page, const char *titles)
{
	struct words columns = words_split(page->arena, titles, ",");

	if (page->man)
		return;
	printf("\n| %s |\n|", words_join(page->arena, &columns, " | "));
	for (size_t i = 0; i < columns.count; i++)
		fputs("---|", stdout);
	putchar('\n');
}

/* `values` is NULL in a table without that column. */
static void print_entry(const struct page *page, const char *name, const char *values,
			const char *help)
{
	name = marked_up(page, text_format(page->arena, "`%s`", name));
	if (values)
		name = text_format(page->arena, "%s%s%s", name, page->man ? ": " : " | ",
				   marked_up(page, values));
	if (page->man) {
		printf("\n%s", name);
		print_indented(page, marked_up(page, help));
	} else {
		printf("| %s | %s |\n", name, marked_up(page, help));
	}
}

/* "number or mla". Either part may be NULL. */
static const char *type_or_words(struct arena *arena, const char *type, const char *const *words)
{
	struct words values = { 0 };

	if (type)
		words_add(arena, &values, type);
	for (; words && *words; words++)
		words_add(arena, &values, *words);
	return words_alternatives(arena, &values);
}

static void print_recipe_keys(const struct page *page)
{
	static const char *const types[] = { [TYPE_NUMBER] = "number",
					     [TYPE_SWITCH] = "switch",
					     [TYPE_LIST] = "list",
					     [TYPE_TEXT] = "text" };

	for (enum section section = 0; section < SECTION_COUNT; section++) {
		printf(page->man ? "\n## %s\n" : "\n### `%s`\n", section_names[section]);
		print_head(page, "Key,Value,Meaning");
		for (const struct key *key = keys; key < keys + KEY_COUNT; key++)
			if (key->section == section)
				print_entry(
					page, key->name,
					type_or_words(page->arena, types[key->type], key->words),
					key->help);
	}
}

#define ANY NULL
#define RANGE(min, max) NULL
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct site_key {
	const char *map;
	const char *name;
	const char *reader;
	const char *const *words;
	const char *help;
} site_keys[] = {
#define SITE_KEY(map, name, reader, member, values, help) { #map, name, #reader, values, help },
#include "core/site/site_keys.def"
#undef SITE_KEY
};

static const char *type_read_by(const char *reader)
{
	static const char *const types[][2] = {
		{ "read_choice", NULL },
		{ "read_domains", "list" },
		{ "read_format", "1" },
		{ "read_globs", "patterns" },
		{ "read_key_globs", "patterns" },
		{ "read_lower_case", "text" },
		{ "read_memory", "size or none" },
		{ "read_name", "text" },
		{ "read_negated", "switch" },
		{ "read_node_types", "map" },
		{ "read_nodes", "node list" },
		{ "read_number", "number" },
		{ "read_partitions", "map" },
		{ "read_paths", "list" },
		{ "read_policies", "list" },
		{ "read_release", NULL },
		{ "read_bridge_release", NULL },
		{ "read_switch", "switch" },
		{ "read_text", "text" },
		{ "read_unless", "map or list" },
		{ "read_variables", "map" },
		{ "read_when", "map" },
	};

	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (text_equal(types[i][0], reader))
			return types[i][1];
	give_up("type_read_by() lacks", reader);
}

static void print_site_keys(const struct page *page, const char *map)
{
	print_head(page, "Key,Value,Meaning");
	for (const struct site_key *key = site_keys; key < site_keys + COUNT_OF(site_keys); key++)
		if (text_equal(key->map, map))
			print_entry(
				page, key->name,
				type_or_words(page->arena, type_read_by(key->reader), key->words),
				key->help);
}

static void print_plugin_options(const struct page *page)
{
	print_head(page, "Option,Meaning");
#define OPTION(id, name, argument, help, manual) \
	print_entry(page, *(argument) ? "--" name "=" argument : "--" name, NULL, manual);
#include "spank/options.def"
#undef OPTION
}

static void print_gpus(const struct page *page)
{
	print_head(page, "GPU,Blackwell,GPUs in a usual node,NVLink domain,Memory,Own variables");
	for (const char *const *name = keys[KEY_GPU].words; *name; name++) {
		const struct gpu *gpu = gpu_find(*name);

		printf("| `%s` | %s | %ld | a %s of %ld GPUs | %ld GiB |", gpu->name,
		       gpu->blackwell ? "yes" : "no", gpu->usual_per_node,
		       gpu->nvl72 ? "rack" : "node", gpu->domain_gpus, gpu->memory_gib);
		for (size_t i = 0; i < COUNT_OF(gpu->variables) && gpu->variables[i].name; i++)
			printf("%s `%s=%s`", i ? "," : "", gpu->variables[i].name,
			       gpu->variables[i].value);
		puts(" |");
	}
}

static void print_model_type(const struct page *page, const char *name, const char *missing)
{
	print_entry(page, name, NULL, missing ? missing : "");
}

static void print_model_types(const struct page *page)
{
	print_head(page, "Type,What Megatron-LM's flags cannot say of it");
#define TYPE(name, traits, missing) print_model_type(page, name, missing);
#define MAP(...)
#include "launcher/import/hub_types.def"
#undef MAP
#undef TYPE
}

/* Only the features that a derived variable depends on. */
static const char *feature_in_words(unsigned feature)
{
	static const struct {
		enum feature feature;
		const char *words;
	} known[] = {
		{ ON_KNOWN_GPU, "a known GPU" },
		{ ON_BLACKWELL, "a Blackwell GPU" },
		{ ON_NVL72, "NVL72 racks" },
		{ IN_ONE_DOMAIN, "expert groups that each fit one NVLink domain" },
		{ WITH_FLEX, "`deepep`, `hybridep` or `ncclep`" },
		{ WITH_HYBRIDEP, "`hybridep`" },
		{ WITH_NCCLEP, "`ncclep`" },
		{ WITH_NCCL_UB, "`nccl_ub`" },
		{ WITH_GRAPH, "any `cuda_graph`" },
		{ WITH_WHOLE_GRAPH, "full-iteration graphs" },
		{ WITH_OFFLOAD, "`offload`" },
		{ WITH_FUSED_MLP, "the fused grouped MLP" },
		{ WITH_OP_FUSER, "`--use-transformer-engine-op-fuser`" },
		{ WITH_EP_OVERLAP, "`ep_overlap`" },
		{ WITH_SHARDS, "`weight_shards` above TP" },
		{ WITH_NVFP4, "`nvfp4`" },
		{ WITH_DETERMINISM, "`deterministic`" },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (known[i].feature == feature)
			return known[i].words;
	give_up("feature_in_words() lacks", "a feature that a variable depends on");
}

static const char *features_in_words(struct arena *arena, unsigned features, const char *joint)
{
	struct words words = { 0 };

	for (unsigned bit = 1; bit; bit <<= 1)
		if (features & bit)
			words_add(arena, &words, feature_in_words(bit));
	return words_join(arena, &words, joint);
}

static void print_derived_row(const struct page *page, const struct derived *row)
{
	struct arena *arena = page->arena;
	struct text when = { .arena = arena };

	if (row->when)
		text_add(&when, "with %s", features_in_words(arena, row->when, " and "));
	if (row->unless)
		text_add(&when, "%swithout %s", row->when ? ", " : "",
			 features_in_words(arena, row->unless, " or "));
	if (!when.length)
		text_add(&when, "always");
	if (row->needed)
		text_add(&when, "; also under `script`");
	print_entry(page, row->name,
		    row->value ? text_format(arena, "`%s`", row->value) : "a number; see below",
		    text_string(&when));
}

/* By name. The rows of one variable keep their order, since the last that applies wins. */
static void print_derived_variables(const struct page *page)
{
	struct words names = { 0 };

	for (const struct derived *row = derived_variables; row->name; row++)
		words_add(page->arena, &names, row->name);
	words_sort_unique(&names);
	print_head(page, "Variable,Derived value,When");
	for (size_t i = 0; i < names.count; i++)
		for (const struct derived *row = derived_variables; row->name; row++)
			if (text_equal(row->name, names.items[i]))
				print_derived_row(page, row);
}

/* Code in backquotes, with a space after each comma so that a long list can wrap. */
static const char *condition_cell(const struct page *page, const char *condition)
{
	struct words parts = words_split(page->arena, condition, ",");

	if (!*condition)
		return "";
	return marked_up(page,
			 text_format(page->arena, "`%s`", words_join(page->arena, &parts, ", ")));
}

static void print_flag_rule(const struct page *page, const struct rule *rule)
{
	static const char *const kinds[] = {
		[RULE_KIND_CORE] = "core",     [RULE_KIND_LATE] = "late",
		[RULE_KIND_LM] = "LM",	       [RULE_KIND_BOTH] = "both",
		[RULE_KIND_BRIDGE] = "Bridge", [RULE_KIND_MISSING] = "missing",
		[RULE_KIND_FAULT] = "fault",   [RULE_KIND_ADVICE] = "advice"
	};
	const struct flag_row *row = rule_flag_row(rule);
	const char *verb = *row->when ? "needs" : "Needs";

	if (row->excludes)
		verb = *row->what ? "excludes" : "is ruled out";
	const char *sentence = text_format(page->arena, "%s %s %s", condition_cell(page, row->when),
					   verb, condition_cell(page, row->what));
	printf("| `%s` | %s | %s | %s |\n", rule->name,
	       rule->releases == ALL_RELEASES ? "all" : releases_text(page->arena, rule->releases),
	       kinds[rule->kind], text_trim(page->arena, sentence));
}

static void print_flag_rules(const struct page *page)
{
	/* A heading, or NULL for the next row of the table of rules. */
	static const char *const lines[] = {
#define FLAG_RULE(...) NULL,
#define SUBJECT(heading) heading,
#include "core/rules/rule_rows.h"
	};
	const struct rule *rule = &rules[RULE_FIRST_FLAG_ROW];

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		if (!lines[i]) {
			print_flag_rule(page, rule++);
			continue;
		}
		printf("\n### %s\n", lines[i]);
		print_head(page, "Rule,Releases,Kind,Says");
	}
}

static void print_flag_terms(const struct page *page)
{
	print_head(page, "Word,Stands for");
#define TERM(name, condition) printf("| `%s` | %s |\n", name, condition_cell(page, condition));
#include "core/rules/flag_terms.def"
}

int main(int argc, char **argv)
{
	if (argc < 3)
		give_up("usage:", "tables md|scd TABLE [PART]");
	struct arena arena = { 0 };
	struct page page = { &arena, text_equal(argv[1], "scd") };
	const char *table = argv[2];

	if (text_equal(table, "recipe-keys"))
		print_recipe_keys(&page);
	else if (text_equal(table, "site-keys") && argc > 3)
		print_site_keys(&page, argv[3]);
	else if (text_equal(table, "plugin-options"))
		print_plugin_options(&page);
	else if (text_equal(table, "gpus") && !page.man)
		print_gpus(&page);
	else if (text_equal(table, "model-types") && !page.man)
		print_model_types(&page);
	else if (text_equal(table, "derived-variables"))
		print_derived_variables(&page);
	else if (text_equal(table, "flag-rules") && !page.man)
		print_flag_rules(&page);
	else if (text_equal(table, "flag-terms") && !page.man)
		print_flag_terms(&page);
	else
		give_up("has no table", table);
	arena_release(&arena);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
