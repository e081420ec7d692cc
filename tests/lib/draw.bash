# shellcheck shell=bash
# Random requests and updates, from every option that bears on a job's size. Seed $RANDOM first.
# The nodes have 4 GPUs, 2 sockets of 8 cores, 1000 MB and the feature gb200. `@K` stands for the
# K-th of six nodes, and `gres%gpu` for this release's spelling. Nothing here runs in a subshell,
# which would seed $RANDOM anew.

# one_of WORD...: sets $drawn.
one_of() {
	local at=$((RANDOM % $# + 1))
	drawn=${!at}
}

# maybe PERCENT PREFIX VALUE...: adds the prefix and one of the values to $words.
maybe() {
	((RANDOM % 100 < $1)) || return 0
	one_of "${@:3}"
	words+=("$2$drawn")
}

draw_gpus() {
	one_of gres gres per-node job job task task socket per-gpu shard none
	case $drawn in
	gres) maybe 100 --gres= gpu gpu:1 gpu:2 gpu:3 gpu:4 gpu:gb200:2 ;;
	per-node) maybe 100 --gpus-per-node= 1 2 4 gb200:1 ;;
	job) maybe 100 --gpus= 1 2 3 4 6 8 12 gb200:4 ;;
	task) maybe 100 --gpus-per-task= 1 1 2 4 && maybe 70 --ntasks= 1 2 3 4 6 8 ;;
	socket) maybe 100 --gpus-per-socket= 1 2 && maybe 100 --sockets-per-node= 1 2 ;;
	per-gpu) maybe 100 --ntasks-per-gpu= 1 2 && maybe 70 --ntasks= 2 4 8 12 ;;
	shard) maybe 100 --gres=shard: 1 2 ;;
	none) maybe 70 --exclusive '' ;;
	esac
}

# Sets $words to sbatch's options.
draw_request() {
	words=()
	maybe 40 --nodes= 1 1 2 2 3 4 6 1-2 1-4 2-6
	maybe 45 --ntasks= 1 2 3 4 6 8 16 24 40
	draw_gpus
	((RANDOM % 100 >= 12)) || draw_gpus
	maybe 20 --ntasks-per-node= 1 2 4 8
	maybe 20 --cpus-per-task= 2 4 9 16
	maybe 15 --exclusive '' '' '' =user
	maybe 8 --nodelist= @1 @1,@2 @1,@4 @2,@3,@5
	maybe 6 --constraint= gb200 'gb200*2' 'gb200*4'
	maybe 6 --prefer= gb200 'gb200*2' 'gb200*6'
	maybe 6 --mem-per-cpu= 100 300 600
	maybe 5 --spread-job ''
	maybe 5 --use-min-nodes ''
	maybe 4 --overcommit ''
	maybe 4 --distribution= cyclic block plane=2 arbitrary
	maybe 4 --cpus-per-gpu= 1 4 8
	maybe 5 --mincpus= 4 12
	maybe 3 --ntasks-per-core= 1 2
	maybe 3 --ntasks-per-socket= 1 2
	maybe 3 --cores-per-socket= 4 8
	maybe 3 --contiguous ''
	maybe 3 --exclude= @1 @2,@3
	maybe 3 --gres-flags= enforce-binding disable-binding
}

draw_field() {
	one_of nodes nodes tasks tasks cpus list features prefer gres gres node job task socket other
	case $drawn in
	nodes) maybe 100 NumNodes= 1 2 1-1 2-2 3-3 6-6 1-4 ;;
	tasks) maybe 100 NumTasks= 1 2 4 8 24 40 ;;
	cpus) maybe 100 NumCPUs= 1 8 24 40 ;;
	list) maybe 100 ReqNodeList= @1 @1,@2 @1,@2,@3,@4 '' ;;
	features) maybe 100 Features= gb200 'gb200*2' 'gb200*6' '' ;;
	prefer) maybe 100 Prefer= gb200 'gb200*2' 'gb200*6' ;;
	gres) maybe 100 Gres= gpu:1 gpu:2 gpu:4 gpu:gb200:1 shard:1 ;;
	node) maybe 100 TresPerNode= gres%gpu:1 gres%gpu:4 '' ;;
	job) maybe 100 TresPerJob= gres%gpu:2 gres%gpu:8 '' ;;
	task) maybe 100 TresPerTask= gres%gpu:1 gres%gpu:2 '' ;;
	socket) maybe 100 TresPerSocket= gres%gpu:1 gres%gpu:2 ;;
	other) maybe 100 '' CPUsPerTask=1 CPUsPerTask=9 MinCPUsNode=4 MinCPUsNode=12 TasksPerNode=4 MinMemoryCPU=600 Contiguous=yes SocketsPerNode=2 ;;
	esac
}

# Prints "FIRST-PARTITION OPTION... [; FIELD...]...". A job that starts out in `open` is moved to
# `capped` by one of its updates. Some updates have a field that Slurm refuses halfway through.
draw_case() {
	local steps moved_at=-1 step
	draw_request
	one_of 0 0 0 0 1 1 1 2 3
	steps=$drawn
	((steps == 0 || RANDOM % 3)) || moved_at=$((RANDOM % steps))
	if ((moved_at < 0)); then echo -n "capped ${words[*]}"; else echo -n "open ${words[*]}"; fi
	for ((step = 0; step < steps; step++)); do
		words=()
		((step != moved_at)) || words+=(Partition=capped)
		((step == moved_at && RANDOM % 4)) || draw_field
		((RANDOM % 6)) || draw_field
		maybe 6 '' Nice=-5 CPUsPerTask=0
		echo -n " ; ${words[*]}"
	done
	echo
}
