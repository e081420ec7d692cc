#!/usr/bin/env bats
# Jobs that do not come from sbatch with a slurm.conf: scrontab, and clients of configless Slurm.

load ../lib/controller

setup_file() {
	start_controller --conf ScronParameters=enable --conf SlurmctldParameters=enable_configless
	# With this key, a configless client looks for a file of its own.
	sed -i /^PlugStackConfig=/d "$SLURM_CONF"
	restart_controller
	write_site "$PRODUCTION"
}

# cron OPTION...: installs a scrontab of one entry.
cron() {
	printf '%s\n' "#SCRON $*" '@yearly true' >table
	as_user scrontab table </dev/null
}

# configless COMMAND...: as the user, on a login node that has none of Slurm's files.
# The controller is named, since Slurm would otherwise ask the DNS for it. To fetch its files a
# client uses MUNGE's usual socket, so a private /run makes that the test cluster's.
configless() {
	local server
	server=$(node_address n1):$(sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF")
	# shellcheck disable=SC2016 # for the inner shell
	env -u SLURM_CONF SLURM_CONF_SERVER="$server" unshare --mount sh -ec '
		[ ! -d /etc/slurm ] || mount -t tmpfs none /etc/slurm
		mount -t tmpfs none /run
		mkdir /run/munge /run/kept
		ln -s "$CLUSTER/munge.sock" /run/munge/munge.socket.2
		mount --rbind "$CLUSTER" /run/kept
		mount -t tmpfs none "$CLUSTER"
		ln -s /run/kept/munge.sock /run/kept/recipes "$CLUSTER"
		cp /run/kept/site.yaml "$CLUSTER"
		chmod 755 "$CLUSTER" /run
		cd /
		exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"' - "$@"
}

needs_mounts() {
	needs_root
	unshare --mount true || skip "needs a mount namespace"
}

@test "the policy holds for scrontab" {
	command -v scrontab >/dev/null || skip "this Slurm has no scrontab"
	run ! cron -N2 --gres=gpu:4
	contains "$(grep 'smoe: refused' "$LOG")" "[policy-require-recipe]"
	equal "$(squeue -h)" ""
	cron -N1 --gres=gpu:4
	equal "$(squeue -h -o %T)" PENDING
	as_user scrontab -r
}

@test "a configless client gets the plugin, and the policy holds" {
	needs_mounts
	job=$(configless sbatch --parsable --hold --moe-recipe=small --wrap true)
	contains "$(job_field "$job" AdminComment)" "recipe=small"
	run ! configless sbatch --hold -N2 --gres=gpu:4 --wrap true
	contains "$output" "[policy-require-recipe]"
}

@test "smoe doctor raises no alarm on a configless client" {
	needs_mounts
	run -0 configless smoe doctor --site "$SITE"
	contains "$output" "ok: sbatch loads smoe" "ok: the controller runs smoe from $CLUSTER/job_submit.lua"
	lacks "$output" warning:
}
