#!/usr/bin/env bats
# A trainer's whole command line: checking it, keeping it in a recipe, and writing it for a release.
# shellcheck disable=SC2016,SC2154

load ../lib/common

ULTRA=nemotron3-ultra-256
DSV3=dsv3-gb200-256
SCHEDULE=(--mock-data --tokenizer-type NullTokenizer --train-iters 100 --eval-interval 100 --lr 1e-4)

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_trainers
}

# args OPTION...: the flags, with a space at each end.
args() {
	echo " $(smoe args "$@" 2>/dev/null) "
}

@test "the manual's example prints what it shows" {
	example docs/flag-rules.md console 1 >shown
	run -1 eval "$(sed -n 's/^\$ //p' shown)"
	contains "$output" "$(tail -n +2 shown)"
}

@test "every recipe's flags, with data and a schedule, are a whole command for the newest release" {
	local name gpu gpus variables flags
	while read -r name gpu gpus; do
		mapfile -t variables < <(smoe env "$name" --json 2>/dev/null | jq -r 'to_entries[] | "\(.key)=\(.value)"')
		read -ra flags <<<"$(args "$name" --model) $(args "$name")"
		env "${variables[@]}" smoe check --gpus "$gpus" --set "gpu=$gpu,megatron=0.20" -- \
			python pretrain_gpt.py "${flags[@]}" "${SCHEDULE[@]}" >said || fail "$name: $(cat said)"
	done < <(smoe list --json | jq -r '.recipes[] | "\(.name) \(.gpu) \(.gpus)"')
}

@test "with a recipe, a command is judged with the plan's flags in place of their variables" {
	local line='python pretrain_hybrid.py $SMOE_MODEL_ARGS $SMOE_MEGATRON_ARGS'
	run -0 smoe check $ULTRA -- bash -c "$line ${SCHEDULE[*]}"
	lacks "$output" warning
	run -1 smoe check $ULTRA -- bash -c "$line ${SCHEDULE[*]} --fp16"
	contains "$output" "[fp16-and-bf16]"
	run -0 smoe check $ULTRA --skip fp16-and-bf16 -- bash -c "$line ${SCHEDULE[*]} --fp16"
	run -1 smoe submit $ULTRA --dry-run --args megatron -- python pretrain_hybrid.py --save /ckpt \
		--recompute-num-layers 1
	contains "$output" "[selective-no-layers]"
}

@test "args add up, replace a repeated flag, and are taken out with =" {
	printf 'extends: %s\nargs: --manual-gc-interval 7 --log-throughput --moe-router-fusion=\n' $ULTRA >mine.yaml
	output=$(args mine.yaml --set 'args=--timing-log-level 1,gbs=512')
	contains "$output" " --manual-gc-interval 7 " " --log-throughput " " --timing-log-level 1 " \
		" --moe-permute-fusion " " --global-batch-size 512 "
	lacks "$output" "--manual-gc-interval 100" --moe-router-fusion
	lacks "$(args mine.yaml --set args=none)" --manual-gc --log-throughput
}

@test "an unknown flag in a recipe may be its script's, unless it is a slip" {
	run -0 smoe check $ULTRA --set 'megatron=0.20,args=--temperature 1'
	contains "$output" "[flag-unknown]"
	run -1 smoe check $ULTRA --set megatron=0.20,args=--log-througput
	contains "$output" "did you mean --log-throughput?"
}

@test "a flag that has a key sets that key, and a policy sees it so" {
	run -0 smoe check $ULTRA --set 'args=--expert-model-parallel-size 32' --json
	equal "$(json .plan.ep)" 32
	echo 'policies: [{allow_set: [args]}]' >site.yaml
	run -0 smoe check $ULTRA --site site.yaml --set args=--log-throughput
	run -1 smoe check $ULTRA --site site.yaml --set 'args=--expert-model-parallel-size 32'
	contains "$output" "[policy-set]"
}

@test "a built-in flag yields to an override, and the user's own does not" {
	run -0 smoe check $DSV3 --set precision=bf16
	contains "$output" "--fp8-param-gather" "[flags-left-out]"
	lacks "$(args $DSV3 --set precision=bf16)" --fp8
	run -1 smoe check $DSV3 --set precision=bf16,args=--fp8-param-gather
	contains "$output" "[fp8-gather-needs-fp8]"
}

@test "a published throughput goes when a flag changes" {
	contains "$(smoe check $DSV3)" TFLOP
	lacks "$(smoe check $DSV3 --set args=--moe-router-fusion=)" TFLOP
}

@test "an older release gets its own spelling, or a refusal that names what it lacks" {
	local keys=cuda_graph=transformer_engine,cuda_graph_scopes=attn
	contains "$(args --set $keys)" " --cuda-graph-modules attn "
	contains "$(args --set $keys,megatron=0.17)" " --cuda-graph-scope attn "
	echo 'partitions: {default: {megatron: "0.17"}}' >site.yaml
	contains "$(args --set $keys --site site.yaml)" " --cuda-graph-scope attn "
	run -1 smoe check $ULTRA --set megatron=0.16
	contains "$output" "0.16" "--hybrid-layer-pattern"
}

@test "import keeps every flag as it was given" {
	smoe import -- --num-layers 4 --bf16 --fp8-format e4m3 --fp8-recipe tensorwise --qk-layernorm \
		--adam-beta2 0.95 >mine.yaml
	contains "$(args mine.yaml)" " --fp8-format e4m3 " " --adam-beta2 0.95 "
	contains "$(args mine.yaml --model)" " --num-layers 4 " " --qk-layernorm "
	contains "$(args --set 'pp=2,layout=Ex|tL' --skip layout-syntax)" " Ex|tL "
}

@test "ETP is 1 by default in ms-swift and Megatron-Bridge, and TP in Megatron-LM" {
	run -0 smoe check --gpus 8 -- megatron sft --tensor_model_parallel_size 2 --expert_model_parallel_size 8
	run -0 smoe check --gpus 8 -- python run_recipe.py model.tensor_model_parallel_size=2 \
		model.expert_model_parallel_size=8
	run -1 smoe check --gpus 8 -- --tensor-model-parallel-size 2 --expert-model-parallel-size 8
	contains "$output" "[world-expert-grid]"
}

@test "what only Megatron-LM checks does not refuse a Bridge job" {
	run -1 smoe args --set tp=2,sp=no,tp_overlap=yes
	run -0 smoe args --set tp=2,sp=no,tp_overlap=yes --for bridge
}

@test "a ModelZoo file loses its false switches and the shell's quotes" {
	cat >Model.yaml <<-'END'
		ENV_VARS: {NCCL_DEBUG: WARN}
		MODEL_ARGS:
		  --num-layers: 4
		  --num-experts: 8
		  --moe-layer-freq: '"([0]*1+[1]*3)"'
		  --moe-permute-fusion: false
		  --moe-grouped-gemm: true
	END
	contains "$(args Model.yaml)" " --moe-grouped-gemm "
	lacks "$(args Model.yaml)" --moe-permute-fusion
	run -0 smoe check Model.yaml --gpus 8
}

@test "a batch that Megatron may decrease need not divide" {
	run -1 smoe check --gpus 8 -- --micro-batch-size 1 --global-batch-size 20
	run -0 smoe check --gpus 8 -- --micro-batch-size 1 --global-batch-size 20 \
		--decrease-batch-size-if-needed --eval-global-batch-size 16
}

@test "a batch may be decreased beside the recipe's flags too" {
	local trainer=(python pretrain_gpt.py '$SMOE_MEGATRON_ARGS' --tensor-model-parallel-size 1
		--micro-batch-size 1 --global-batch-size 20 --eval-global-batch-size 16)
	printf 'format: 1\n' >mine.yaml
	run -1 smoe check mine.yaml --set tp=1,mbs=1,gbs=16 --gpus 8 -- "${trainer[@]}"
	contains "$output" gbs-divisible
	run -0 smoe check mine.yaml --set tp=1,mbs=1,gbs=16 --gpus 8 -- "${trainer[@]}" \
		--decrease-batch-size-if-needed
}

@test "a recipe that would not fit into a job is refused" {
	{
		echo "env:"
		for i in 1 2 3 4 5; do printf '  V%d: %08000d\n' $i 1; done
	} >large.yaml
	run -1 smoe check large.yaml --gpus 8
	contains "$output" 32768
}

@test "bad args name the word and its place" {
	printf 'format: 1\nargs: --lr 1e-4 --wandb-project two words\n' >mine.yaml
	run -2 smoe check mine.yaml
	contains "$output" mine.yaml:2 "one value too many for --wandb-project" quotes
	run -2 smoe check $ULTRA --set 'args=--seed 1 7'
	contains "$output" "'7' is one value too many for --seed"
	run -2 smoe check $ULTRA --set args=--moe-router-fuson=
	contains "$output" "did you mean --moe-router-fusion?"
}

@test "a value in args may hold a space, and reaches a trainer under eval" {
	printf 'extends: %s\nargs: --wandb-exp-name "two  words" --wandb-project="it'"'"'s mine"\n' $DSV3 >mine.yaml
	run -0 --separate-stderr smoe args mine.yaml --json
	contains "$(json .args)" '"--wandb-exp-name","two  words"' "\"--wandb-project=it's mine\""
	equal "$(eval "printf '%s\n' $(smoe args mine.yaml 2>/dev/null)")" "$(json '.args[]')"

	run -0 --separate-stderr smoe import -- --num-layers 4 --wandb-exp-name "it's a \"big\" run"
	echo "$output" >quotes.yaml
	run -0 --separate-stderr smoe args quotes.yaml --json
	equal "$(json '.args[-1]')" "it's a \"big\" run"

	local line="python pretrain_gpt.py \$SMOE_MODEL_ARGS \$SMOE_MEGATRON_ARGS ${SCHEDULE[*]}"
	run -1 smoe check mine.yaml -- bash -c "$line"
	contains "$output" "[args-split]"
	printf '#!/bin/bash\n#SBATCH --moe-recipe=./mine.yaml\nsrun %s\n' "$line" >job.sh
	run -1 smoe check job.sh
	contains "$output" "job.sh:3: " "[args-split]"
	printf '#!/bin/bash\n#SBATCH --moe-recipe=./mine.yaml\neval "srun %s"\n' "$line" >job.sh
	run -0 smoe check job.sh --json
	contains "$(json '.script.trainers[0].command')" '"--wandb-exp-name","two  words"'
	run -0 smoe submit mine.yaml --dry-run --args megatron -- python pretrain_gpt.py '$SMOE_MODEL_ARGS'
	contains "$output" "'two  words'"
}

@test "a quoted variable hides only the flag that it is the value of" {
	local model=(--num-layers 24 --hidden-size 1024 --num-attention-heads 16 --seq-length 512
		--max-position-embeddings 512 --micro-batch-size 1 --bf16 "${SCHEDULE[@]}"
		--vocab-size 1000 --pipeline-model-parallel-size 5)
	local flags
	for flags in '--wandb-exp-name $RUN' '--min-lr $RATE' '--my-flag $MINE' '--data-cache-path $A/b' \
		'--rotary-base $BASE'; do
		# shellcheck disable=SC2086 # a flag and its value
		run -1 smoe check --gpus 5 -- python pretrain_gpt.py "${model[@]}" $flags
		contains "$output" "[layers-pp]"
	done
	run -0 smoe check --gpus 5 -- python pretrain_gpt.py "${model[@]}" --decoder-first-pipeline-num-layers '$FIRST'
	lacks "$output" "[layers-pp]"
}

@test "a variable that may hold flags weakens only those before it, and is named" {
	run -1 smoe check --gpus 7 -- python pretrain_gpt.py '$ARGS' --num-attention-heads 16 --tensor-model-parallel-size 7
	contains "$output" "[heads-tp]"
	run -0 smoe check --gpus 7 -- python pretrain_gpt.py --num-attention-heads 16 --tensor-model-parallel-size 7 '$ARGS'
	contains "$output" 'since $ARGS may hold another --tensor-model-parallel-size) [heads-tp]'
}

@test "an override changes the flags that a command is judged with" {
	local command=(--gpus 8 --set gpu=h100 -- python pretrain_gpt.py --bf16 --fp8-format e4m3 --fp8-recipe mxfp8)
	run -1 smoe check "${command[@]}"
	contains "$output" "[precision-needs-blackwell]" "try: --set precision=bf16"
	run -0 smoe check --set precision=bf16 "${command[@]}"
}

@test "no fix moves a recipe to a GPU that cannot hold it" {
	echo 'partitions: {default: {gpu: h100, gpus_per_node: 8}}' >site.yaml
	run -1 smoe check $ULTRA --site site.yaml
	contains "$output" "use the recipe nemotron3-ultra-h100"
	lacks "$output" gpu=h100
	run -1 smoe check qwen3-30b-gb200-8-bf16 --set mbs=1,ep=8,gpus=32 --site site.yaml
	contains "$output" "try: --set gpu=h100"
}

@test "a finding has the file and the line of its cause" {
	printf 'format: 1\nheads: 16\ntp: 7\n' >mine.yaml
	run -1 smoe check mine.yaml --json
	equal "$(json '.findings[] | [.rule, .file, .line]')" '["heads-tp","mine.yaml",3]'
	run -1 smoe check --set heads=16,tp=7 --json
	equal "$(json '.findings[] | [.rule, .file, .line]')" '["heads-tp",null,null]'
}
