# shellcheck shell=bash
# Interleaved measurements, printed as rows of a Markdown table. The caller provides WORK.
# A side of a comparison is a cluster's name (or -) and a command, which no shell interprets.

# Slurm's commands reach a cluster through this link, so no wrapper is timed along with them.
export SLURM_CONF=$WORK/current/slurm.conf

use_cluster() {
	ln -sfn "$WORK/$1" "$WORK/current"
}

print_heading() {
	echo '| Work | Beside | Runs | Measured | Beside it | Result | Target | |'
	echo '|---|---|---|---|---|---|---|---|'
}

# quartiles FILE: the first, the median and the third, of one number a line.
quartiles() {
	sort -g "$1" | awk '
		function at(share,  place, below) {
			place = 1 + (NR - 1) * share
			below = int(place)
			return sample[below] + (place - below) * (sample[below + 1] - sample[below])
		}
		{ sample[NR] = $1 }
		END { if (!NR) exit 1; print at(0.25), at(0.5), at(0.75) }'
}

# print_row WORK BESIDE UNIT TARGET: compares the samples taken of the two sides, and clears
# them. TARGET is a ratio of medians (1.05), a difference (+4), or - for none.
print_row() {
	local ours peer
	ours=$(quartiles "$WORK/ours.samples")
	peer=$(quartiles "$WORK/peer.samples")
	awk -v work="$1" -v beside="$2" -v unit="$3" -v target="$4" -v runs="$(wc -l <"$WORK/ours.samples")" '
		function shown(low, median, high,  form) {
			form = median >= 100 ? "%.0f" : median >= 10 ? "%.1f" : "%.2f"
			return sprintf(form " %s (" form "–" form ")", median, unit, low, high)
		}
		{
			if (target ~ /^\+/) {
				result = sprintf("%+.2f %s", $2 - $5, unit)
				goal = "< " target + 0 " " unit
				verdict = $2 - $5 < target + 0 ? "hit" : "**miss**"
			} else {
				result = sprintf("%.3f×", $2 / $5)
				goal = "≤ " target "×"
				verdict = $2 / $5 <= target + 0 ? "hit" : "**miss**"
			}
			if (target == "-")
				goal = verdict = ""
			printf "| %s | %s | %d | %s | %s | %s | %s | %s |\n", work, beside, runs,
				shown($1, $2, $3), shown($4, $5, $6), result, goal, verdict
		}' <<<"$ours $peer"
	rm "$WORK/ours.samples" "$WORK/peer.samples"
}

# time_pair ROUND CLUSTER COMMAND PEER-CLUSTER PEER-COMMAND: runs each once, taking turns to go
# first, and records the milliseconds. Each exit status must match EXPECTED_STATUS, by default 0.
time_pair() {
	local ours=(--prepare "ln -sfn $WORK/$2 $WORK/current" --command-name ours "$3")
	local peer=(--prepare "ln -sfn $WORK/$4 $WORK/current" --command-name peer "$5")
	local sides=("${ours[@]}" "${peer[@]}") side status milliseconds
	(($1 % 2)) || sides=("${peer[@]}" "${ours[@]}")
	quietly hyperfine --shell=none --runs 1 --ignore-failure --style none \
		--export-json "$WORK/pair.json" "${sides[@]}"
	while read -r side status milliseconds; do
		[[ $status =~ ^${EXPECTED_STATUS:-0}$ ]] ||
			die "exit status $status from: $([[ $side == ours ]] && echo "$3" || echo "$5")"
		echo "$milliseconds" >>"$WORK/$side.samples"
	done < <(jq -r '.results[] | "\(.command) \(.exit_codes[0]) \(.times[0] * 1000)"' "$WORK/pair.json")
}

# Prints a row's usual number of rounds, scaled by BENCH_PERCENT.
rounds() {
	echo $((($1 * ${BENCH_PERCENT:-100} + 99) / 100))
}

# compare_time WORK BESIDE TARGET ROUNDS CLUSTER COMMAND PEER-CLUSTER PEER-COMMAND [WORD...]
# Each round puts the next WORD for {} in the commands. A first round warms up, and is dropped.
compare_time() {
	local round last words=("${@:9}") word=''
	last=$(rounds "$4")
	for ((round = 0; round <= last; round++)); do
		((${#words[@]} == 0)) || word=${words[round % ${#words[@]}]}
		time_pair "$round" "$5" "${6//\{\}/$word}" "$7" "${8//\{\}/$word}"
		((round)) || rm "$WORK/ours.samples" "$WORK/peer.samples"
	done
	print_row "$1" "$2" ms "$3"
}

# compare_memory WORK BESIDE TARGET ROUNDS PROBE CLUSTER COMMAND PEER-CLUSTER PEER-COMMAND
# PROBE is given a command's words, and prints kibibytes.
compare_memory() {
	local round last
	last=$(rounds "$4")
	for ((round = 0; round < last; round++)); do
		sample_memory ours "$5" "$6" "$7"
		sample_memory peer "$5" "$8" "$9"
	done
	print_row "$1" "$2" MiB "$3"
}

# sample_memory SIDE PROBE CLUSTER COMMAND
sample_memory() {
	local words size
	read -ra words <<<"$4"
	use_cluster "$3"
	size=$("$2" "${words[@]}" 2>"$WORK/probe.err") || size=
	[[ $size =~ ^[1-9][0-9]*$ ]] || die "no memory figure for: $4" "$(cat "$WORK/probe.err")"
	awk '{ print $1 / 1024 }' <<<"$size" >>"$WORK/$1.samples"
}

# A probe: the command's own peak resident size.
peak_of_command() {
	command time --format %M --output "$WORK/peak" "$@" >/dev/null && cat "$WORK/peak"
}
