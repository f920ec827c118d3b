#!/usr/bin/env bash
# Runs the benchmarks named, or all of them, and fails if any misses a target.
# A benchmark called NAME is the script bench/NAME.sh.
#
#   LONGPOLE_BIN  the binary to measure (build/longpole)
set -euo pipefail
cd "$(dirname "$0")/.."

known=()
for script in bench/*.sh; do
	known+=("$(basename "$script" .sh)")
done
(($# > 0)) || set -- "${known[@]}"

for name; do
	if [[ ! -f bench/$name.sh ]]; then
		echo "no benchmark is called $name; there are: ${known[*]}" >&2
		exit 2
	fi
done

failed=()
for name; do
	printf '\n== %s\n' "$name"
	"bench/$name.sh" || failed+=("$name")
done
if ((${#failed[@]} > 0)); then
	echo "failed: ${failed[*]}" >&2
	exit 1
fi
