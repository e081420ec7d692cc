#!/usr/bin/env bats
# A job beside its checkpoint. tests/slurm/resume.bats has the check at a step's start.
# shellcheck disable=SC2016,SC2046,SC2154

load ../lib/common
load ../lib/scripts

setup_file() {
	TINY="python pretrain_gpt.py $(training flags)"
	export TINY
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_trainers
	training data data/tiny
}

# tiny STATUS GPUS [FLAG...]: checks the tiny model's command.
tiny() {
	# shellcheck disable=SC2086 # flags
	run "-$1" smoe check --json --gpus "$2" --set megatron=0.20 -- $TINY "${@:3}"
}

said() {
	json '[.findings[] | .message + " [" + .rule + "]"] | join("\n")'
}

matches_table() {
	run -0 training table "$FIXTURES/training/$1"
	equal "$output" "$(($(wc -l <"$FIXTURES/training/$1") - 1)) rows"
}

@test "each way of resuming that Megatron was run with draws what the table says" {
	matches_table resume.tsv
}

@test "so does each pair of save and resume that was drawn at random" {
	matches_table drawn.tsv
}

@test "the page on resuming prints what it shows" {
	example docs/resuming.md sh 1 >train.sh
	training flags 'no --load' 'no --save' >model.flags
	training data data/corpus
	training checkpoint default-20 ckpt world_size=4 expert_tensor_parallel_size=2 \
		expert_tensor_parallel_num_weight_shards=2 'data_path=["data/corpus"]'
	prints_as_shown docs/resuming.md 1
	prints_as_shown docs/resuming.md 2
}

@test "the page's fine-tuning of a config.json passes" {
	example docs/new-model.md json 1 >config.json
	eval "$(example docs/new-model.md console 3 | sed -n 's/^\$ //p' | head -n 1)"
	example docs/resuming.md sh 2 >job.sh
	mkdir -p GLM-4.5-Air weights/iter_0000000
	touch GLM-4.5-Air/tokenizer.json
	training data data/corpus_text_document
	cp "$FIXTURES/models/run_config.yaml" weights/iter_0000000
	echo '{"sharded_backend": "torch_dist"}' >weights/iter_0000000/metadata.json
	echo . >weights/iter_0000000/.metadata
	echo 0 >weights/latest_checkpointed_iteration.txt
	run -1 smoe check air.yaml job.sh
	contains "$output" "[resume-model]"
	rm weights/iter_0000000/run_config.yaml
	run -0 smoe check air.yaml job.sh
	contains "$output" "starts at step 0 with the weights from weights"
}

@test "the line says what will happen" {
	job 'srun $TINY --global-batch-size 32'
	check 0
	contains "$(said)" "starts from random weights, since ckpt has no checkpoint yet [resume-start]"
	job 'srun ${TINY/--load ckpt} --global-batch-size 32'
	check 0
	contains "$(said)" "starts from random weights [resume-start]"
	training checkpoint default-20 ckpt iteration=1500
	tiny 0 2 --train-iters 20000 --override-opt-param-scheduler
	contains "$(said)" "resumes step 1,500 of 20,000 from ckpt [resume-start]"
}

@test "a tracker is read as Python reads it, and a damaged one gets the last whole step" {
	training checkpoint default-20 ckpt
	training checkpoint default-20 ckpt iteration=4
	printf ' 0004\r\n' >ckpt/latest_checkpointed_iteration.txt
	tiny 0 2
	contains "$(said)" "resumes step 4 "
	rm ckpt/iter_0000004/metadata.json
	tiny 1 2
	contains "$(said)" "its last whole step is 2"
}

@test "a mistyped --load is refused with the nearest name" {
	training checkpoint default-20 runs/first
	job 'srun $TINY --global-batch-size 32 --load runs/frist'
	check 1
	contains "$(said)" "did you mean runs/first? [resume-missing]"
	job 'srun $TINY --global-batch-size 32 --load runs'
	check 1
	contains "$(said)" "did you mean runs/first? [resume-missing]"
}

@test "a checkpoint that the script or an earlier job may change is not refused" {
	training checkpoint default-20 ckpt
	local other='srun $TINY --global-batch-size 32 --train-iters 5 --expert-model-parallel-size 4' first
	job "$other"
	check 1
	for first in 'rm -r ckpt' 'python reshard.py --checkpoint ckpt' 'echo 4 >ckpt/latest_checkpointed_iteration.txt'; do
		job "$first" "$other"
		check 0
		equal "$first: $(found)" "$first: "
	done
	job 'mkdir -p ckpt; date >>ckpt/log' "$other"
	check 1
	job '#SBATCH --dependency=afterok:12' "$other"
	check 0
	equal "$(found)" warning:resume-layout
	job "$other"
	check 0 --skip resume-layout
}

@test "a refusal that only the release causes names the release" {
	training checkpoint default-18 ckpt expert_model_parallel_size=1 expert_tensor_parallel_size=2
	tiny 1 2 --expert-model-parallel-size 1 --expert-tensor-parallel-size 2
	contains "$(said)" "use the release that saved it"
	rm -r ckpt
	training checkpoint default-16 ckpt
	tiny 1 2
	contains "$(said)" "saved by release 0.16 with EP 2" "add --no-load-rng"
	tiny 0 2 --no-load-rng
}

@test "a fine-tuning may drop MTP layers, but not add them" {
	training checkpoint default-20 with mtp_num_layers=1
	training checkpoint default-20 without
	tiny 0 2 --pretrained-checkpoint with
	lacks "$(found)" resume-
	tiny 1 2 --pretrained-checkpoint without --mtp-num-layers 1
	contains "$(said)" "saved with no MTP layers"
}

@test "fixes keep to the layouts that can load the checkpoint" {
	tiny 1 4 --expert-model-parallel-size 3
	contains "$(json '[.fixes[].set] | join(" ")')" ep=2 ep=4
	training checkpoint default-20 ckpt
	tiny 1 4 --expert-model-parallel-size 3
	equal "$(json '[.fixes[].set] | unique')" '["ep=2"]'
	tiny 1 4 --expert-model-parallel-size 4
	equal "$(json '[.fixes[].set] | unique')" '["ep=2"]'
	tiny 1 6
	lacks "$(json '[.fixes[].set] | join(" ")')" gbs= ep= pp= tp=
}

@test "smoe fit lists only those, and more for a checkpoint that can be resharded" {
	training checkpoint default-20 fixed
	training checkpoint fr-20 free
	run -0 --separate-stderr smoe fit fixed --gpus 4 --json
	equal "$(json '[.layouts[].plan | [.tp, .pp, .ep, .etp]] | unique')" '[[1,1,2,1]]'
	run -0 --separate-stderr smoe fit free --gpus 4 --json
	equal "$(json '[.layouts[].plan | .ep > 1 or .etp != .tp] | unique')" '[true]'
	contains "$(json '[.layouts[].plan.ep]')" 4
	smoe import fixed >tiny.yaml
	run -0 --separate-stderr smoe fit ./tiny.yaml --gpus 4 --json --set 'args=--load fixed'
	equal "$(json '[.layouts[].plan | [.tp, .pp, .ep, .etp]] | unique')" '[[1,1,2,1]]'
}

@test "smoe check and smoe import take a checkpoint, or one of its steps" {
	local name
	for name in default-16 default-20; do
		training checkpoint $name $name
		run -0 smoe import $name
		contains "$output" "layers: 2" "experts: 4" "ep: 2" "gpus: 2"
		run -0 smoe check $name/iter_0000002
		run -1 smoe check $name --gpus 4 --set ep=4
		contains "$output" "[resume-layout]" "try: --set ep=2"
	done
	echo 7 >default-20/latest_checkpointed_iteration.txt
	run -1 smoe check default-20
	contains "$output" "iter_0000007 does not exist" "[resume-damaged]"
	echo junk >default-20/iter_0000002/__0_0.distcp
	run -2 smoe import default-20
	contains "$output" "default-20: smoe cannot read"
}

@test "arguments that cannot be read leave the layout unjudged, and say so" {
	training checkpoint default-18 ckpt
	truncate -s 5000 ckpt/iter_0000002/common.pt
	tiny 0 4 --expert-model-parallel-size 4
	contains "$(said)" "smoe cannot read its arguments" "resumes step 2 of 20"
}

@test "Megatron-Bridge goes by its own tracker and its run_config.yaml" {
	local runner=(python run_recipe.py --recipe qwen3_30b_a3b_pretrain_config checkpoint.load=ckpt checkpoint.save=ckpt)
	mkdir -p ckpt/iter_0000002
	cp "$FIXTURES/training/latest_train_state.pt" ckpt
	echo 1 >ckpt/latest_checkpointed_iteration.txt
	echo '{"sharded_backend": "torch_dist"}' >ckpt/iter_0000002/metadata.json
	echo . >ckpt/iter_0000002/.metadata
	cat >ckpt/iter_0000002/run_config.yaml <<-END
		model: {num_layers: 48, hidden_size: 2048, num_attention_heads: 32, num_query_groups: 4, kv_channels: 128,
		  num_moe_experts: 128, tensor_model_parallel_size: 1, pipeline_model_parallel_size: 1,
		  expert_model_parallel_size: 16, expert_tensor_parallel_size: 1}
		checkpoint: {save_optim: true, dist_ckpt_optim_fully_reshardable: false}
	END
	run -0 smoe check --gpus 32 --json -- "${runner[@]}" -tp 1 -pp 1 -ep 16
	contains "$(said)" "resumes step 2 of" "write checkpoint.ckpt_step=1 for that one"
	run -1 smoe check --gpus 32 --json -- "${runner[@]}" -tp 1 -pp 1 -ep 32
	contains "$(said)" "saved with EP 16, and with EP 32" "checkpoint.load_optim=false also works"
	run -0 smoe check --gpus 32 --json -- "${runner[@]}" -tp 1 -pp 1 -ep 32 checkpoint.load_optim=false checkpoint.load=ckpt/iter_0000002
	lacks "$(found)" resume-
	job "srun ${runner[*]} checkpoint.load=ckpts checkpoint.save=new"
	check 1
	contains "$(said)" "did you mean ckpt? [resume-missing]"
}
