# Prints "JOB PARTITION GPUS" for each running job of `scontrol -d show job`. Shards count as the
# GPUs that they are parts of.
function finish() {
	if (running)
		print job, partition, gpus
}

# The nodes in "n[2-4,7]".
function count_nodes(list,  ranges, ends, i, total) {
	gsub(/[][n]/, "", list)
	for (i = split(list, ranges, ","); i > 0; i--)
		total += split(ranges[i], ends, "-") == 2 ? ends[2] - ends[1] + 1 : 1
	return total
}

/^JobId=/ { finish(); job = substr($1, 7); gpus = running = 0 }
/JobState=RUNNING/ { running = 1 }
/^ *Partition=/ { partition = substr($1, 11) }
/^ *Nodes=.* GRES=/ {
	line = $0
	if (match(line, /gpu(:gb200)?:[0-9]+/)) {
		each = substr(line, RSTART, RLENGTH)
		sub(/.*:/, "", each)
	} else if (!(each = gsub(/[(,][1-9][0-9]*\//, "", line))) {
		each = line ~ /shard/
	}
	gpus += each * count_nodes(substr($1, 7))
}
END { finish() }
