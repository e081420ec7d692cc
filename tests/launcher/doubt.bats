#!/usr/bin/env bats
# A doubt reaches only what it could change: the rest of a command is still refused.
# shellcheck disable=SC2016,SC2154

load ../lib/common
load ../lib/scripts

START='srun $TRAINER --global-batch-size $GBS'
# An absent file may change $TRAINER, so these tests spell its words out.
SPELT_OUT="python pretrain_gpt.py ${MODEL//$'\n'/ }"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# refused LINE...: the script's global batch is an error.
refused() {
	job "$@"
	check 1 || fail "not refused: $*"
	contains "$*: $(found)" error:gbs-divisible
}

# warned CAUSE LINE...: it is only a warning, which names the cause.
warned() {
	job "${@:2}"
	check 0 || fail "refused: ${*:2}"
	contains "$(json '.findings[] | select(.rule == "gbs-divisible") | .message')" "not certain, since" "$1"
}

@test "a directory that is not here leaves the flags certain" {
	refused GBS=63 'cd /only-on-nodes/Megatron-LM' "$START"
	refused 'srun --container-image=a bash -c "cd /only-in-image && $TRAINER --global-batch-size 63"'
	refused 'srun --chdir=/only-on-nodes $TRAINER --global-batch-size 63'
}

@test "a file that is read in such a directory is in doubt" {
	echo GBS=63 >settings
	warned /usr/only-on-nodes 'cd /usr/only-on-nodes' '. ./settings' "srun $SPELT_OUT --global-batch-size \$GBS"
	warned /raid-of-a-node '[ -d /raid-of-a-node ] && cd /raid-of-a-node' 'GBS=$(cut -d= -f2 settings)' "$START"
}

@test "an absent file leaves certain what it cannot set" {
	refused GBS=63 'source /opt/absent/bin/activate' "$START"
	refused 'srun --container-image=a bash -c "source /opt/absent/conda.sh; $TRAINER --global-batch-size 63"'
	refused 'source /opt/absent.sh' GBS=63 "srun $SPELT_OUT --global-batch-size \$GBS"
}

@test "what an absent file may set is in doubt, whatever its name" {
	local start="srun $SPELT_OUT --global-batch-size"
	warned /opt/absent.profile GBS=63 'source /opt/absent.profile' "$start \$GBS"
	warned /opt/absent.sh 'source /opt/absent.sh' 'GBS=${GBS:-63}' "$start \$GBS"
	warned /opt/absent.sh 'source /opt/absent.sh' "$start 63 \$MORE"
	warned /opt/absent.sh 'source /opt/absent.sh' GBS=63 one_of_its_functions "$start \$GBS"
	warned /opt/absent.sh 'srun --container-image=a bash -c ". /opt/absent.sh"' \
		"srun --container-image=a bash -c '. /opt/absent.sh; ${start#srun} \${GBS:-63}'"
}

@test "an absent activate may set the trainer's variables, and a login shell's files raise no doubt" {
	job 'export CUDA_DEVICE_MAX_CONNECTIONS=8' 'source /opt/absent/bin/activate' \
		'srun $TRAINER --global-batch-size 64 --tensor-model-parallel-size 2'
	check 0
	contains "$(found) $(json .findings)" warning:env-connections-tp /opt/absent/bin/activate
	job 'srun bash -lc "$TRAINER --global-batch-size 64"'
	HOME=$PWD check 0
	lacks "$(json '.script.trainers[0].doubt')" profile .bash_log
}

@test "a list of data files leaves the sizes certain" {
	refused GBS=63 'FILES=($(find data | sort))' 'for file in "${FILES[@]}"; do DATA+=" $file"; done' "$START --data-path \$DATA"
	refused GBS=63 'for file in /raid-of-a-node/*.bin; do' '[ -f "$file" ] || continue' 'DATA+=("${file%.bin}")' 'done' \
		"$START --data-path \${DATA[*]}"
	job 'BLEND=(120791900123 a); i=0' '[ ${BLEND[$((i + 1))]} = a ] && srun $TRAINER --global-batch-size 63 --save /tmp/a --load /tmp/a'
	check 1
	equal "$(json '[.findings[] | select(.rule == "gbs-divisible" or .rule == "node-local-path") | .severity] | sort')" '["error","warning"]'
	refused 'DATA=$(ls /raid-of-a-node)' 'srun $TRAINER --data-path $DATA --global-batch-size 63'
}

@test "a guessed test leaves certain what its branches do not set" {
	refused GBS=63 'if [ -d /raid-of-a-node ]; then' CACHE=/raid-of-a-node else 'echo slow >&2; mkdir -p cache' 'fi' "$START"
	refused GBS=63 'command -v tool >/dev/null && exit 1' 'case $(uname -m) in riscv*) export NCCL_DEBUG=WARN ;; esac' "$START"
	refused "TASKS=\$(echo \$SLURM_TASKS_PER_NODE | cut -d '(' -f 1)" '[ -d /raid-of-a-node ] && GBS=64' GBS=63 "$START"
	refused '[ -d /raid-of-a-node ] && RESUME=--auto-resume=1' 'srun $RESUME -l $TRAINER --global-batch-size 63'
	refused 'ARGS=(--global-batch-size 63)' '[ -f /raid-of-a-node/latest ] && ARGS+=(--load "$PWD")' 'srun $TRAINER "${ARGS[@]}"'
}

@test "a value that either branch sets is in doubt, and so is what follows from it" {
	local raid=/raid-of-a-node
	warned $raid GBS=63 "if [ -d $raid ]; then" GBS=64 'fi' "$START"
	warned $raid "if [ ! -d $raid ]; then" GBS=63 'echo small' 'fi' "$START"
	warned job.sh:5 GBS=63 "[ -d $raid ] && BIG=yes" '[ "$BIG" ] && GBS=64' "$START"
	warned job.sh:5 GBS=63 "[ -d $raid ]" 'if [ $? = 0 ]; then GBS=64; fi' "$START"
	warned $raid GBS=63 "has_raid() { [ -d $raid ]; }" 'if has_raid; then GBS=64; fi' "$START"
	warned $raid 'GBS=63; export KIND=a' "[ -d $raid ] && KIND=b" 'bash -c "echo \$KIND | grep -q a" || GBS=64' "$START"
	warned $raid GBS=63 "for file in \$(ls $raid); do" GBS=64 'done' "$START"
	warned $raid GBS=63 "[ -d $raid ] && MORE='--global-batch-size 64'" "$START \$MORE"
	warned $raid "[ -d $raid ] && SIZE='--nodes=1 --ntasks=8'" 'srun $SIZE $TRAINER --global-batch-size 8'
	warned $raid NODES=2 "[ -d $raid ] && NODES=1" 'srun -N $NODES $TRAINER --global-batch-size 8'
}

@test "a branch that runs programs or functions reaches only the files and variables that they name" {
	local raid=/raid-of-a-node
	echo GBS=63 >settings
	refused '. ./settings; OLD=runs/old' 'log() { [ -d /scratch-of-a-node ] || return 1; shift; echo "$*" >>log; }' \
		"if [ ! -f $raid/vocab ]; then" 'log fetching; wget -O vocab.json url; rm -rf $OLD/*; module load a; ulimit -c 0; set -x' 'fi' \
		'command -v uv || pip install uv' '. ./settings' "$START"
	warned $raid FILE=settings "[ -d $raid ] && cp $raid/big \$FILE" '. ./settings' "$START"
	warned $raid GBS=63 "if [ -d $raid ]; then" 'srun other; exit' 'fi' "$START"
}

@test "a branch that may start the trainer or change the shell puts the command in doubt" {
	local raid=/raid-of-a-node
	echo GBS=63 >settings
	warned $raid GBS=63 "[ -d $raid ] || $START"
	warned $raid GBS=63 'grow() { GBS=64; }' "[ -d $raid ] && grow" "$START"
	warned $raid GBS=63 "[ -d $raid ] && eval GBS=64" "$START"
	warned $raid GBS=63 "[ -d $raid ] && . ./other" "$START"
	warned $raid "bash -c '[ -d $raid ] && echo GBS=64 >settings'" '. ./settings' "$START"
	warned $raid "srun \$TRAINER --global-batch-size \$(cat $raid/size || echo 63)"
}

@test "what is looked up by a node's name is unknown" {
	echo 'gpu1 64' >sizes
	warned job.sh:4 'declare -A sizes=([gpu1]=64); NODE=$(hostname)' 'GBS=${sizes[$NODE]:-63}' "$START"
	job 'GBS=$(grep "$(hostname)" sizes | cut -d " " -f 2)' 'srun $TRAINER --global-batch-size ${GBS:-63}'
	check 0
}

@test "sh is watched as bash is" {
	printf '%s\n' '#!/bin/sh' 'A=$(hostname -i); which python' '[ -d /raid-of-a-node ] && eval $LATER' 'exec "$@"' >launch
	chmod +x launch
	refused 'module load site' 'which python' 'srun --container-image=a sh -c "RANK=\$SLURM_PROCID $TRAINER --global-batch-size 63"'
	warned /raid-of-a-node 'srun ./launch $TRAINER --global-batch-size 63'
}

@test "an unknown value among flags, or in a file's name, leaves the other flags certain" {
	refused 'module load site' 'cd $SCRATCH/run-$SLURM_JOB_ID' 'ARGS="--global-batch-size 63 --load $(cat /raid-of-a-node/latest)"' \
		'[ -d /raid-of-a-node ] && ARGS=" $ARGS --seed $(date +%s)"' 'srun $TRAINER $ARGS'
	warned /raid-of-a-node 'ARGS="--seed 1 --global-batch-size $(cat /raid-of-a-node/size || echo 63)"' 'srun $TRAINER $ARGS'
}

@test "a rule that rests on an absent flag is a warning only if the command may gain flags" {
	local start='srun $TRAINER --global-batch-size 64 --num-layers 7 --pipeline-model-parallel-size 2 $MORE'
	job '[ -d /raid-of-a-node ] && OTHER=--log-throughput' "$start"
	check 1
	contains "$(found)" error:layers-pp
	job '[ -d /raid-of-a-node ] && MORE=--log-throughput' "$start"
	check 1
	contains "$(found)" error:layers-pp
	job '[ -d /raid-of-a-node ] && MORE=--decoder-first-pipeline-num-layers=3' "$start"
	check 0
	contains "$(found)" warning:layers-pp
	job 'MORE=$(cat /raid-of-a-node/flags)' "$start"
	check 0
	contains "$(found)" warning:layers-pp
}

@test "an unknown list of files, or an unset variable for more flags, leaves the script its plan" {
	job 'readarray -t DATA < <(find /raid-of-a-node/data | xargs -n1 echo 1.0 | sed s/.bin//)' \
		'srun ${TRAINER/--mock-data} --data-path ${DATA[*]} --global-batch-size 64 --split 9,1,0'
	check 0
	equal "$(json '[.script.has_plan, .plan.dp]')" '[true,16]'
	job 'module load site' 'srun $TRAINER --global-batch-size 64 $EXTRA_ARGS'
	check 0
	equal "$(json '[.script.has_plan, .plan.dp]')" '[true,16]'
	contains "$(json '.script.trainers[0].doubt')" EXTRA_ARGS
}

@test "a flag that only one take has, or an unset variable, leaves the other flags certain and the plan" {
	job 'module load site' 'if probe; then MORE=--log-throughput; fi' \
		'srun $SRUN_ARGS $PROFILER python $WORK/pretrain_gpt.py ${TRAINER#*.py} --tensor-model-parallel-size 7 $MORE $RECOMPUTE --wandb-project $PROJECT --train-data-path 0.5 $(blend) 0.5 $(blend)'
	check 1
	contains "$(found)" error:heads-tp
	equal "$(json .script.has_plan)" true
	warned "what job.sh:4 starts" 'probe && SIZE="--global-batch-size 63"' 'srun $TRAINER $SIZE'
}

@test "a plan takes likely values, and a script without one is told why" {
	job 'srun $TRAINER --global-batch-size 64 --expert-model-parallel-size $(nvidia-smi -L | wc -l) $(data-flags)'
	check 0
	equal "$(json .script.has_plan)" true
	job 'module load site' 'srun $TRAINER --global-batch-size 64 --tensor-model-parallel-size $TP'
	check 0
	equal "$(json .script.has_plan)" false
	contains "$(json .findings)" "gets no plan" "a module or an image may set TP"
}

@test "a trainer that another program's answer decides on is named by its line" {
	warned "what job.sh:5 starts" GBS=63 'probe || srun $TRAINER --global-batch-size 64' "$START"
}

@test "a substitution that stands as a test reaches only what its branch assigns" {
	refused GBS=63 'if $(ssh node test -f latest); then step=$(ssh node cat latest); fi' "$START"
	job GBS=63 'if $(ssh node test -f latest); then step=1; else GBS=64; fi' "$START"
	check 0
}

@test "under set -u a script gets past a variable that a module may set" {
	refused 'set -u' GBS=63 'module load cuda' 'export LD_LIBRARY_PATH=/lib:$CUDA_ROOT/lib:$OTHER_PATH' "$START"
}
