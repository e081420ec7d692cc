#!/usr/bin/env bats
# Trying a site file with smoe check, without Slurm.

load ../lib/common

ULTRA=nemotron3-ultra-256

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cat >site.yaml <<-'EOF'
		default_partition: batch
		locked_env: {NCCL_NVLS_ENABLE: 0}
		partitions:
		  default: {gpu: gb200, gpus_per_node: 4, env: {NCCL_IB_TIMEOUT: 22}}
		policies:
		  - {name: interns, when: {user: ["intern*"]}, max_gpus: 8}
		  - {name: lab, when: {account: [lab], partition: [batch]}, allow_set: [gbs]}
		  - {name: urgent, when: {qos: [high]}, require_deterministic: yes}
	EOF
}

errors() {
	json '[.findings[] | select(.severity == "error") | .rule] | join(" ")'
}

@test "check tries a policy as another user, account or QOS" {
	run -0 smoe check $ULTRA --site site.yaml --user ada --account other --qos normal
	run -1 smoe check $ULTRA --site site.yaml --user intern7
	contains "$output" "policy 'interns' refuses" "at most 8"
	run -1 smoe check $ULTRA --site site.yaml --account lab --set ep=32 --json
	equal "$(errors)" policy-set
	run -1 smoe check $ULTRA --site site.yaml --qos high --json
	equal "$(errors) $(json '.fixes[0].set')" "policy-deterministic deterministic=yes"
}

@test "check holds a job to each partition that it names" {
	run -0 smoe check $ULTRA --site site.yaml --account lab --set ep=32 --partition debug
	run -1 smoe check $ULTRA --site site.yaml --account lab --set ep=32 --partition debug,batch
}

@test "check only warns under mode warn" {
	echo 'mode: warn' >>site.yaml
	run -0 smoe check $ULTRA --site site.yaml --user intern7
	contains "$output" "policy 'interns' would refuse"
}

@test "check shows the site's variables, a locked one over the user's" {
	NCCL_NVLS_ENABLE=1 run -0 smoe check $ULTRA --site site.yaml --json
	equal "$(json '.env | "\(.NCCL_NVLS_ENABLE) \(.NCCL_IB_TIMEOUT)"')" "0 22"
}

@test "a missing or broken site file is bad input, named with its line" {
	run -2 smoe check $ULTRA --site absent.yaml
	contains "$output" absent.yaml
	echo 'mode: audit' >>site.yaml
	run -2 smoe check $ULTRA --site site.yaml
	contains "$output" "site.yaml:9: mode:" "enforce or warn"
}

@test "a site file reads the same with CRLF, a BOM, in UTF-16 or as JSON" {
	run -1 smoe check $ULTRA --site site.yaml --user intern7 --json
	expected=$output
	sed 's/$/  \r/' site.yaml >crlf.yaml
	{ printf '\xef\xbb\xbf---\n' && cat site.yaml; } >bom.yaml
	iconv -t UTF-16 site.yaml >wide.yaml
	echo '{"locked_env": {"NCCL_NVLS_ENABLE": 0}, "policies": [{"name": "interns", "max_gpus": "8"}],
		"partitions": {"default": {"GPU": "GB200", "gpus_per_node": 4, "env": {"NCCL_IB_TIMEOUT": 22}}}}' >site.json
	for file in crlf.yaml bom.yaml wide.yaml site.json; do
		run -1 smoe check $ULTRA --site $file --user intern7 --json
		equal "${output//$file/site.yaml}" "$expected"
	done
}

@test "the examples are installed as examples, and the site file is not" {
	examples=$SMOE_PREFIX/share/smoe/examples
	run -0 smoe check $ULTRA --site "$examples/site.example.yaml"
	contains "$(cat "$examples/plugstack.example.conf")" "optional $SMOE_PREFIX/lib/slurm/spank_smoe.so"
	[[ ! -e $SMOE_PREFIX/etc/smoe/site.yaml ]]
}

@test "doctor says that Slurm is missing, and still reads the site file" {
	echo 'mode: audit' >>site.yaml
	run -1 env PATH=/nowhere "$SMOE_PREFIX/bin/smoe" doctor --site site.yaml
	contains "$output" "cannot run scontrol" "site.yaml:9: mode:"
	run -2 env PATH=/nowhere "$SMOE_PREFIX/bin/smoe" doctor --suggest
}
