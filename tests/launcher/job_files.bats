#!/usr/bin/env bats
# A job's data, tokenizer, image, mounts, log and time limit. resume.bats has its checkpoint.
# shellcheck disable=SC2016,SC2154

load ../lib/common
load ../lib/scripts

setup_file() {
	# The trainer, on the data set that follows it.
	export ON="${TRAINER/--mock-data/} --global-batch-size 64 --split 9,1,0 --data-path"
	export MOCK="$TRAINER --global-batch-size 64"
	training data "$BATS_FILE_TMPDIR/data/corpus_text_document"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR/data" .
}

said() {
	json '[.findings[] | .message + " [" + .rule + "]"] | join("\n")'
}

@test "each fault in data that Megatron was run with draws what the table says" {
	run -0 training table "$FIXTURES/training/data.tsv"
	equal "$output" "$(($(wc -l <"$FIXTURES/training/data.tsv") - 1)) rows"
}

@test "a script with no log directory, image, mount, trainer, data or tokenizer hears of each" {
	job '#SBATCH --output=no-logs/%j.out' \
		'srun --container-image=./none.sqsh --container-mounts=$PWD/absent:/absent,$PWD:$PWD '\
'${ON/pretrain_gpt.py/$PWD/nowhere/pretrain_gpt.py} $PWD/none --tokenizer-type Llama2Tokenizer --tokenizer-model $PWD/none.model'
	check 1
	equal "$(found)" "error:file-missing warning:file-missing"
	contains "$(said)" "--output's directory no-logs does not" "image $PWD/none.sqsh does not" "source $PWD/absent does not" \
		"trainer $PWD/nowhere/pretrain_gpt.py does not" "--data-path $PWD/none: its .idx file" "--tokenizer-model $PWD/none.model"
}

@test "the nearest name is offered" {
	job 'srun $ON data/corpus'
	check 1
	contains "$(said)" "did you mean data/corpus_text_document?"
	job 'srun ${ON/gpt/gtp} dta/corpus_text_document'
	check 1
	contains "$(said)" "did you mean data/corpus_text_document?" "did you mean pretrain_gpt.py?"
}

@test "mounts are followed, and data that is here but not mounted is found out" {
	local image='--container-image=some/image --container-mounts=$PWD/data:/corpora'
	job "srun $image \$ON /corpora/corpus_text_document"
	check 0
	equal "$(found)" ""
	contains "$(said)" "[data-size]"
	job "srun $image \$ON /corpora/corpus"
	check 1
	contains "$(said)" "did you mean /corpora/corpus_text_document?"
	job "srun $image --container-workdir=/corpora \${ON/pretrain_gpt.py//opt/m/pretrain_gpt.py} corpus"
	check 1
	contains "$(said)" "did you mean corpus_text_document?"
	job "srun ${image/\/data:/\/other:} \$ON \$PWD/data/corpus_text_document"
	mkdir other
	HOME=/nowhere check 0
	equal "$(found)" warning:file-unmounted
	contains "$(said)" "add the mount $PWD/data:$PWD/data"
	# Apptainer's sites bind their file systems themselves.
	job 'srun apptainer exec docker://image $ON $PWD/data/corpus_text_document'
	HOME=/nowhere check 0
	equal "$(found)" ""
}

@test "a path that only the job may have is left alone, with a note" {
	local first
	ln -s /raid-of-a-node/data linked
	for first in 'srun $ON /raid-of-a-node/corpus' 'srun $ON linked/corpus' \
		'srun --container-image=some/image $ON /workspace/corpus' \
		'srun their-runner $ON $PWD/new/corpus' 'python prepare.py; srun $ON new/corpus' 'cp -r data new; srun $ON new/corpus_text_document' \
		'ln -s data new; srun $ON new/corpus_text_document' $'#SBATCH --dependency=afterok:12\nsrun $ON new/corpus' \
		$'#SBATCH --clusters=other\nsrun $ON new/corpus' \
		'echo 1 data/corpus_text_document >blend; srun ${ON/data-path/data-args-path} blend'; do
		job "$first"
		check 0
		equal "$first: $(found)" "$first: "
		contains "$(said)" "[file-unchecked]"
	done
	for first in 'srun $ON s3://bucket/corpus' 'srun $ON $(python find_data.py)' 'srun $ON new/$SLURM_JOB_ID' \
		'mkdir cache; srun --container-image=some/image --container-mounts=$PWD/cache:/cache,tmpfs:/fast $MOCK' \
		'srun docker run -v volume:/corpora some/image $ON /corpora/corpus' \
		'srun $MOCK --tokenizer-type HuggingFaceTokenizer --tokenizer-model Qwen/Qwen3-30B-A3B'; do
		job "$first"
		check 0
		equal "$first: $(found)" "$first: "
	done
}

@test "a program that only looks makes no file, and a singleton's twin perhaps none" {
	job 'nvidia-smi; git rev-parse HEAD; mkdir -p runs; python -c "import torch; print(torch.__version__)" >runs/version' \
		'srun $ON new/corpus'
	check 1
	job '#SBATCH --dependency=singleton' 'srun $ON new/corpus'
	check 0
	equal "$(found)" warning:file-missing
}

@test "a fault in a file that an earlier program may mend is a warning, or nothing if that names it" {
	: >data/corpus_text_document.idx
	job 'python prepare.py' 'srun $ON data/corpus_text_document'
	check 0
	equal "$(found)" warning:data-damaged
	job 'python prepare.py --output-prefix data/corpus' 'srun $ON data/corpus_text_document'
	check 0
	equal "$(found)" ""
}

@test "a script of one's own may read other data, and do without validation" {
	touch corpus.jsonl
	job 'srun ${ON/pretrain_gpt/train} corpus.jsonl --split 100,0,0'
	check 0
	equal "$(found)" ""
}

@test "a bare command's missing path is a note, and its damaged file an error" {
	# shellcheck disable=SC2086 # flags
	run -0 smoe check --gpus 16 --json -- $ON data/corpus
	equal "$(found)" ""
	contains "$(said)" "--data-path data/corpus (did you mean data/corpus_text_document?)" "[file-unchecked]"
	truncate -s -2 data/corpus_text_document.bin
	# shellcheck disable=SC2086
	run -1 smoe check --gpus 16 -- $ON data/corpus_text_document
	contains "$output" "[data-damaged]"
}

@test "a cache that the nodes do not share is reported in a bare command, and through a mount" {
	# shellcheck disable=SC2086 # flags
	run -0 smoe check --nodes 2 --gpus-per-node 8 -- $MOCK --data-cache-path /dev/shm/cache
	contains "$output" "--data-cache-path is under /dev/shm" "[node-local-path]"
	job 'srun --container-image=some/image --container-mounts=/tmp:/cache $MOCK --data-cache-path /cache/indices'
	check 0
	equal "$(found)" warning:node-local-path
}

@test "blend files are read as people save them" {
	local lists='${ON/--split 9,1,0 --data-path/}'
	printf '3 data/corpus_text_document\r\n\t1  data/corpus_text_document \r\n\r\n' >blend.txt
	job "srun $lists --split 9,1,0 --data-args-path blend.txt"
	check 0
	contains "$(said)" "trains on 13.1M tokens in all"
	sed -i '1s/^/\xef\xbb\xbf/' blend.txt
	check 1
	contains "$(said)" "byte order mark"
	job "srun $lists --per-split-data-args-path blend.json"
	echo '{"train": ["1", "data/corpus_text_document"], "valid": "data/corpus_text_document", "test": null}' >blend.json
	check 0
	contains "$(said)" "[data-size]"
	sed -i 's/"valid": "[^"]*"/"valid": "data\/corpus"/' blend.json
	check 1
	contains "$(said)" "did you mean data/corpus_text_document?"
}

@test "Megatron-Bridge's paths are checked too" {
	local runner='srun python run_recipe.py --recipe qwen3_30b_a3b_pretrain_config --dataset megatron-indexed'
	job "$runner dataset.data_path=data/corpus_text_document dataset.split=\\'9,1,0\\'"
	check 0
	contains "$(said)" "[data-size]"
	job "$runner 'dataset.blend=[[data/corpus_text_document,data/corpus],[1,1]]' dataset.split=\\'9,1,0\\' checkpoint.save=job.sh"
	check 1
	contains "$(said)" "dataset.blend data/corpus: its .idx file" "checkpoint.save job.sh cannot be written"
}

@test "Slurm's limit must come after the trainer's own, in any spelling of a time" {
	local limit
	for limit in 230 229:30 3:50:00 0-3 0-3:50 0-03:49:59; do
		job "#SBATCH -t $limit" 'srun $MOCK --save run --save-interval 10 --exit-duration-in-mins 230'
		check 0
		equal "$limit: $(found)" "$limit: warning:time-exit"
	done
	for limit in 231 230:01 4:00:00 1-0 UNLIMITED 0; do
		job "#SBATCH --time=$limit" 'srun $MOCK --save run --save-interval 10 --exit-duration-in-mins 230'
		check 0
		equal "$limit: $(found)" "$limit: "
	done
}

@test "a long run on real data must have a way to save" {
	local long='srun $ON data/corpus_text_document --train-iters 5000' way
	for way in '' '--save run --save-interval 5000' '--save run --save-interval 5000 --exit-signal-handler'; do
		job '#SBATCH --time=4:00:00' "$long $way"
		check 0
		equal "$way: $(found)" "$way: warning:time-no-save"
	done
	for way in '--train-iters 50' '--save run --save-interval 500' '--save run --save-interval 5000 --exit-duration-in-mins 220'; do
		job '#SBATCH --time=4:00:00' "$long $way"
		check 0
		equal "$way: $(found)" "$way: "
	done
	job '#SBATCH --time=4:00:00 --signal=TERM@600' "$long --save run --save-interval 5000 --exit-signal-handler"
	check 0
	equal "$(found)" ""
}

@test "a file system that stalls costs a bounded wait and a note, and what was found stays" {
	cc -shared -fPIC -o stall.so "$SMOE_SOURCE/tests/launcher/stall.c"
	mkdir ckpt && : >ckpt/latest_checkpointed_iteration.txt
	# shellcheck disable=SC2086 # flags
	run -1 env LD_PRELOAD="$PWD/stall.so" ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0" \
		smoe check --gpus 16 --json -- $ON stalled/corpus --load ckpt
	contains "$(said)" "[resume-damaged]" "not read within 10 seconds: the data [file-unchecked]"
}
