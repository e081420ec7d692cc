# shellcheck shell=bash
# Writing plans by hand.

# resealed PLAN: with a digest that fits its text, as anyone can compute one (FNV-1a).
resealed() {
	local body=${1%digest=*} hash=$((0xcbf29ce484222325))
	# In a shell of its own: bats traces every command of this one.
	# shellcheck disable=SC2016
	printf %s "$body" | od -An -v -tu1 | bash -c 'hash=$2
		for byte in $(cat); do hash=$(((hash ^ byte) * 0x100000001b3)); done
		printf "%sdigest=%016x\n" "$1" "$hash"' resealed "$body" "$hash"
}
