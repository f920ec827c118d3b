# shellcheck shell=bash
# Sourced by every benchmark: measuring, and judging a figure against its target.
# shellcheck source=scripts/go-env.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/go-env.sh"

longpole=${LONGPOLE_BIN:-build/longpole}
if [[ ! -x $longpole ]]; then
	echo "$longpole is not built; make builds it" >&2
	exit 1
fi

# Inputs stay here between runs. Delete one to record it again.
work=build/bench
mkdir -p "$work"

go=$(scripts/toolchain.sh go-1.26) || skip_without go-1.26 "$(basename "$0" .sh)"
"$go" build -o "$work/measure" ./bench/measure

# measure RUNS COMMAND... prints CPU seconds and peak megabytes.
measure() { "$work/measure" -runs "$@"; }

# measure_in_turns PAIRS COMMAND... -- COMMAND... lets the machine's drift fall on both. It prints the figures of the
# pair with the middle ratio.
measure_in_turns() {
	local pairs=$1 first=() pair
	shift
	while [[ $1 != -- ]]; do first+=("$1") && shift; done
	for ((pair = 0; pair < pairs; pair++)); do
		echo "$(measure 1 "${first[@]}") $(measure 1 "${@:2}")"
	done | awk '{ print $3 / $1, $0 }' | sort -g | sed -n "$(((pairs + 1) / 2))p" | cut -d ' ' -f 2-
}

# calculate FORMAT EXPRESSION
calculate() { awk "BEGIN { printf \"$1\", ($2) }"; }

megabytes() { calculate %.1f "$(stat -c %s "$1") / 1e6"; }

missed=0

# target DESCRIPTION CONDITION. A benchmark ends with `exit "$missed"`.
# shellcheck disable=SC2034 # the benchmark reads missed
target() {
	if [[ $(calculate %d "$2") == 1 ]]; then
		echo "met:    $1"
	else
		echo "MISSED: $1"
		missed=1
	fi
}
