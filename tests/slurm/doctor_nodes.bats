#!/usr/bin/env bats
# smoe doctor on partitions of unlike nodes.

load ../lib/admin

# n1 has four GB200, n2 eight H100, n3 no GPU, n4 four H100, and n5 and n6 untyped GPUs.
setup_file() {
	start_controller --nodes 1 --more-nodes 1:h100:8:hopper,ib --more-nodes 1::0:nogpu,ib \
		--more-nodes 1:h100:4 --more-nodes 1::2:b200 --more-nodes 1::1 \
		--conf 'PartitionName=batch Nodes=n1 Default=YES' --conf 'PartitionName=free Nodes=n[1-3]'
}

teardown() {
	scontrol update PartitionName=free 'Nodes=n[1-3]'
}

GB200='gb200: {gpus_per_node: 4, gres_type: gb200}'
H100='h100: {gpus_per_node: 8, feature: hopper}'
CPU='cpu: {gpus_per_node: 0}'

# free_is KEYS: writes the site file.
free_is() {
	echo "partitions: {batch: {gpus_per_node: 4}, free: {$1}}" >"$SITE"
}

@test "it notices unlike nodes that the site file does not describe" {
	free_is ''
	finds 0 node-types "partition free have from 0 to 8 GPUs" "smoe doctor --suggest"
	free_is 'gpus_per_node: 8'
	finds 0 gpus-per-node "from 0 to 8 GPUs" node_types
	free_is 'gpus_per_node: 4'
	finds 1 gpus-per-node "4 GPUs per node, but Slurm has 8"
	scontrol update PartitionName=free Nodes=n1,n4
	finds 0 node-types "have gb200 or h100 GPUs"
}

@test "it compares node_types with Slurm's nodes" {
	free_is "node_types: {$GB200, $H100, $CPU}"
	finds 0 ""
	free_is "node_types: {$GB200, h100: {gpus_per_node: 4, feature: hopper}, $CPU}"
	finds 1 gpus-per-node "node type h100 of partition free has 4 GPUs per node, but Slurm has 8 on n2"
	free_is "node_types: {$GB200, h100: {gpus_per_node: 8, feature: hoper, gres_type: h10}, $CPU}"
	finds 1 node-types "did you mean hopper?" "did you mean h100?"
	free_is "node_types: {$GB200, h100: {gpus_per_node: 8, feature: ib, gres_type: h100}, $CPU}"
	finds 1 node-types "takes in n3 by its other keys, but not by \`gres_type\`"
	free_is "node_types: {$GB200, b200: {gpus_per_node: 8, gres_type: h100}, $CPU}"
	finds 1 node-types "would run on h100 GPUs"
	free_is "node_types: {$GB200, $H100, cpu: {gpus_per_node: 0, nodes: 'n[2-3]'}}"
	finds 1 gpus-per-node "has 0 GPUs per node, but Slurm has 8 on n2"
	free_is "node_types: {$GB200, $H100, cpu: {gpus_per_node: 0, nodes: 'n3,c[1-2]'}}"
	finds 0 node-types "lists c[1-2], which the partition does not have"
}

@test "it finds a kind of node that is left out" {
	free_is "node_types: {$GB200, $CPU}"
	finds 1 node-types "leave out n2, with up to 8 GPUs"
	free_is "node_types: {$GB200, $H100}"
	finds 0 node-types "leave out n3, without GPUs"
}

@test "the default entry may list kinds that one of its partitions lacks" {
	echo "partitions: {default: {node_types: {$GB200, $H100, $CPU}}}" >"$SITE"
	finds 0 ""
}

@test "it suggests node_types that it then finds sound" {
	scontrol update PartitionName=free 'Nodes=n[1-5]'
	smoe doctor --suggest >"$SITE"
	contains "$(tr -s ' \n' ' ' <"$SITE")" "batch: gpu: gb200 gpus_per_node: 4 free: node_types:" \
		"h100: gpus_per_node: 8 gres_type: h100 nodes: 'n[2,4]'" \
		"cpu: gpus_per_node: 0 feature: nogpu nodes: n3" " b200: gpus_per_node: 2 feature: b200"
	finds 0 ""
}

@test "where nothing tells the nodes apart, it suggests the largest and says why" {
	scontrol update PartitionName=free Nodes=n2,n6
	smoe doctor --suggest >"$SITE"
	contains "$(cat "$SITE")" "gpus_per_node: 8" "no GRES type or feature tells them apart"
	finds 0 gpus-per-node "a GRES type or a feature in slurm.conf"
}
