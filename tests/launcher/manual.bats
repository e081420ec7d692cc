#!/usr/bin/env bats
# The manual's examples that need no Slurm, run as written, and its generated tables.

load ../lib/common

RULES=$SMOE_SOURCE/docs/rules.md

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Each rule as "RULE LEVEL EXAMPLE CURE", with tabs between; CURE only if it starts as code.
rule_rows() {
	# shellcheck disable=SC2016 # Markdown's backquotes
	sed -nE 's/^\| `([a-z0-9-]+)` \| ([a-z]+) \| .* \| `([^`]+)`[^|]* \| (`([^`]+)`)?.* \|$/\1\t\2\t\3\t\5/p' "$RULES" |
		sed 's/\\|/|/g'
}

# check_example TEXT: a leading NAME=VALUE is for the shell, and the rest for smoe check.
check_example() {
	local variable=
	[[ ! $1 =~ ^[A-Z0-9_]+=[^\ ]* ]] || variable=${BASH_REMATCH[0]}
	if [[ $1 == *--json* ]]; then
		eval "smoe check $1" | jq -r '(select(.ok) | ": ok"), (.findings[] | "\(.severity): \(.message) [\(.rule)]")'
	else
		eval "$variable smoe check ${1#"$variable"}" 2>&1 || true
	fi
}

@test "each rule's example draws it at its level, and its cure passes without it" {
	local rule level example cure said shown=0
	example docs/rules.md yaml 1 >site.yaml
	echo 'extends: nemotron3-ultra-256' >mine.yaml
	echo 'MODEL_ARGS: {--use-checkpoint-args: true}' >resume.yaml
	equal "$(rule_rows | wc -l)" "$(grep -c '^| `' "$RULES")"
	while IFS=$'\t' read -r rule level example cure; do
		[[ $example != sbatch* && $example != srun* && $example != scontrol* ]] || continue
		said=$(check_example "$example")
		grep -q "^$level: .*\[$rule\]$" <<<"$said" || fail "no $level $rule from: $example" "$said"
		shown=$((shown + 1))
		[[ $cure ]] || continue
		said=$(check_example "$example $cure")
		contains "$said" ": ok"
		lacks "$said" "[$rule]"
	done < <(rule_rows)
	((shown > 100))
}

@test "the manual's commands print what it shows" {
	example docs/rules.md console 1 >shown
	run -1 eval "$(sed -n 's/^\$ //p' shown)"
	contains "$output" "$(tail -n +2 shown)"
	prints_as_shown docs/launcher.md 2
}

@test "the manual's recipe passes, and is the man page's" {
	example docs/recipes.md yaml 1 >half.yaml
	run -0 smoe check half.yaml --json
	equal "$(json '[.plan.nodes, .plan.ep, .env.NCCL_DEBUG, .env.NCCL_NVLS_ENABLE]')" '[32,32,"WARN",null]'
	contains "$(cat "$SMOE_SOURCE/docs/man/smoe-recipe.5.scd")" "$(sed 's/ *#.*//' half.yaml)"
}

@test "the manual's site file is read, and is the man page's" {
	example docs/site.md yaml 1 >site.yaml
	run -0 smoe check nemotron3-ultra-256 --site site.yaml -p batch
	run -1 smoe check dsv3-gb200-256 --site site.yaml -p batch
	contains "$output" "[policy-recipe]"
	contains "$(cat "$SMOE_SOURCE/docs/man/smoe-site.5.scd")" "$(cat site.yaml)"
}

@test "the generated tables are current" {
	"$SMOE_SOURCE/docs/refresh" --check "$SMOE_BUILD" || fail "renew them: make -C $SMOE_BUILD manual"
}

@test "every key of the site file is in the manual and in the man page" {
	local key count=0
	while read -r key; do
		contains "$(cat "$SMOE_SOURCE/docs/site.md")" "| \`$key\` |"
		contains "$(cat "$SMOE_SOURCE/docs/man/smoe-site.5.scd")" "*$key*: "
		count=$((count + 1))
	done < <(sed -nE 's/^SITE_KEY\([a-z_]+, "([a-z_]+)".*/\1/p' "$SMOE_SOURCE/plugin/core/site/site_keys.def")
	((count > 30))
}

@test "a stale table is found and renewed, and a page that lacks an end mark is left alone" {
	cp -r "$SMOE_SOURCE/docs" .
	sed -i 's/decoder layers/other layers/' docs/recipes.md
	sed -i '/--dry-run/d' docs/man/smoe.1.scd
	run -1 docs/refresh --check "$SMOE_BUILD"
	contains "$output" "decoder layers" --dry-run
	run -0 docs/refresh "$SMOE_BUILD"
	diff -r docs "$SMOE_SOURCE/docs"
	sed -i '/end of generated text/d' docs/users.md
	cp docs/users.md before
	run -2 docs/refresh "$SMOE_BUILD"
	cmp before docs/users.md
}

@test "the manual's links lead to a file and a heading" {
	local page link target count=0
	for page in "$SMOE_SOURCE"/*.md "$SMOE_SOURCE"/docs/*.md; do
		while read -r link; do
			target=${page%/*}/${link%%#*}
			[[ $link != '#'* ]] || target=$page
			[[ -f $target ]] || fail "$page: no file for $link"
			count=$((count + 1))
			[[ $link == *'#'* ]] || continue
			sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}' "$target" >headings
			grep -qxF "${link#*#}" headings || fail "$page: no heading for $link"
		done < <(grep -oP '\]\(\K(?!http)[^)]+' "$page")
	done
	((count > 30))
}
