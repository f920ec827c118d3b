#!/usr/bin/env bash
# Every command that reads files, at a usual size and at ten times that size along each axis. With arguments, it
# measures only the axes named, and `busy` is the 100 MB trace.
set -euo pipefail
# shellcheck source=bench/lib/go-traces.sh
source "$(dirname "$0")/lib/go-traces.sh"

# An axis, its usual size, and what is counted to check that the larger input is ten times the smaller. `dotnet`
# is a trace of requests, `heap` a .NET trace of allocations, and `log` a watch log.
axes=(
	'go-bytes 100 bytes'
	'go-requests 30000 requests'
	'go-waiters 1000 requests'
	'go-released 3000 requests'
	'go-goroutines 60000 goroutines'
	'go-endpoints 100 endpoints'
	'go-stacks 3000 stacks'
	'go-files 100 files'
	'dotnet-bytes 60 bytes'
	'dotnet-requests 5000 requests'
	'dotnet-waiters 25 requests'
	'dotnet-endpoints 20 endpoints'
	'dotnet-stacks 1000 stacks'
	'dotnet-files 20 files'
	'heap-bytes 50000 bytes'
	'heap-stacks 5000 stacks'
	'pprof-stacks 20000 stacks'
	'pprof-files 20 files'
	'log-bytes 5000 bytes'
	'log-stacks 3000 stacks'
	'log-depth 900 bytes'
	'log-files 50 files'
)
columns=(latency request memory profile path report diff info events pprof folded speedscope chrome sqlite)
most_growth=13

inputs=$work/growth
mkdir -p "$inputs"

# make_input AXIS SIZE PATH [FLAGS]
make_input() {
	[[ ! -e $3 ]] || return 0
	echo "Making $3" >&2
	rm -rf "$3.part"
	if [[ $1 == go-* ]]; then
		"$go" run ./bench/scaled -axis "${1#go-}" -size "$2" -o "$3.part" "${@:4}"
	else
		scripts/configure.sh build -DLONGPOLE_TESTS=ON
		cmake --build build --target scaled_files >/dev/null
		build/scaled_files "$1" "$2" "$3.part"
	fi
	mv "$3.part" "$3"
}

from_json() { node -p "const it = JSON.parse(require('fs').readFileSync(0)); String($1)"; }

# count_in WHAT INPUT
count_in() {
	case $1 in
	bytes) du -sb "$2" | cut -f 1 ;;
	files) find "$2" -type f | wc -l ;;
	goroutines) "$longpole" info --json "$2" | from_json it.goroutines ;;
	requests) "$longpole" latency --json "$2" | from_json 'it.endpoints.reduce((sum, each) => sum + each.requests, 0)' ;;
	endpoints) "$longpole" latency --json "$2" | from_json it.endpoints.length ;;
	stacks)
		local type=(--type critical-path)
		[[ $2 == */go-* || $2 == */dotnet-* ]] || type=()
		"$longpole" export "$2" --format folded "${type[@]}" | wc -l
		;;
	esac 2>/dev/null
}

# check_tenfold WHAT SMALL LARGE. Go lists goroutines and stacks again each second, so a trace that was recorded on a
# busy machine can also have far more than ten times the bytes.
check_tenfold() {
	local few many bytes
	few=$(count_in "$1" "$2")
	many=$(count_in "$1" "$3")
	bytes=$(calculate %.1f "$(count_in bytes "$3") / $(count_in bytes "$2")")
	if (($(calculate %d "$many < 9 * $few || $many > 11 * $few || $bytes > $most_growth"))); then
		echo "$3 has $many $1 against $few, and $bytes times the bytes. Delete both to make them again." >&2
		exit 1
	fi
}

applies() {
	case $1:$2 in
	*-files:info | *-files:events) return 1 ;;
	pprof-*:latency | pprof-*:request | pprof-*:path | pprof-*:events | pprof-*:memory) return 1 ;;
	pprof-*:chrome | pprof-*:sqlite | dotnet-*:memory) return 1 ;;
	heap-*:latency | heap-*:request | heap-*:path) return 1 ;;
	log-*:latency | log-*:request | log-*:path | log-*:events) return 1 ;;
	esac
}

# command_for COLUMN AXIS INPUT sets `command`.
command_for() {
	local type=()
	[[ $2 != go-* && $2 != dotnet-* ]] || type=(--type wall)
	case $1 in
	request) command=(latency "$3" --request slowest) ;;
	profile) command=(profile "$3" "${type[@]}") ;;
	path) command=(profile "$3" --type critical-path) ;;
	report) command=(report "$3" -o -) ;;
	diff) command=(diff "$3" "$3") ;;
	pprof | folded | speedscope) command=(export "$3" --format "$1" "${type[@]}") ;;
	chrome | sqlite) command=(export "$3" --format "$1") ;;
	*) command=("$1" "$3") ;;
	esac
	command=("$longpole" "${command[@]}")
}

# Like `measure`. A brief command is noisy and cheap, so it runs more often.
measure_enough() {
	local figures runs
	figures=$(measure 1 "$@")
	runs=$(calculate %d "0.6 / (${figures% *} + 0.06)")
	if ((runs >= 3)); then measure "$runs" "$@"; else echo "$figures"; fi
}

read -r start_up _ < <(measure 9 "$longpole" --version)
declare -A peak
worst=0 worst_at='' too_steep=()

row() {
	printf '%-17s' "$1"
	printf ' %10s' "${@:2}"
	echo
}

# A command that fails ends the benchmark, as it does for `measure`.
measure_axis() {
	local axis=$1 size=$2 counted=$3 flags=() cells=() column
	local small=$inputs/$axis-$size large=$inputs/$axis-${size}0
	[[ $axis != go-waiters && $axis != go-released ]] || flags=(-rounds $((30000 / size)))
	make_input "$axis" "$size" "$small" "${flags[@]}"
	make_input "$axis" "${size}0" "$large" "${flags[@]}"
	check_tenfold "$counted" "$small" "$large"

	for column in "${columns[@]}"; do
		if ! applies "$axis" "$column"; then
			cells+=(-)
			continue
		fi
		local figures small_cpu large_cpu large_rss growth
		command_for "$column" "$axis" "$small"
		figures=$(measure_enough "${command[@]}")
		command_for "$column" "$axis" "$large"
		figures+=" $(measure_enough "${command[@]}")"
		read -r small_cpu _ large_cpu large_rss <<<"$figures"
		[[ -z ${VERBOSE:-} ]] || echo "$axis $column $figures" >&2
		growth=$(calculate %.1f "($large_cpu - $start_up) / ($small_cpu - $start_up)")
		cells+=("$growth/$large_rss")
		peak["$axis $column"]=$large_rss
		if (($(calculate %d "$growth > $worst"))); then worst=$growth worst_at="$column on $axis"; fi
		if (($(calculate %d "$growth > $most_growth"))); then too_steep+=("$column on $axis"); fi
	done
	row "$axis" "${cells[@]}"
}

is_wanted() { ((${#wanted[@]} == 0)) || [[ " ${wanted[*]} " == *" $1 "* ]]; }

wanted=("$@")
echo "At ten times the size: how many times the CPU, less start-up / peak MB"
row axis "${columns[@]}"
for axis in "${axes[@]}"; do
	# shellcheck disable=SC2086 # three words
	if is_wanted "${axis%% *}"; then measure_axis $axis; fi
done
target "ten times the input takes at most $most_growth times the CPU (${too_steep[*]:-at most $worst, for $worst_at})" "${#too_steep[@]} == 0"

if is_wanted go-files; then
	hundred=$(measure 1 "$longpole" export "$inputs/go-files-100" --format chrome)
	target "a timeline of 100 or 1,000 files needs under 256 MB (${hundred#* } and ${peak[go-files chrome]})" \
		"${hundred#* } < 256 && ${peak[go-files chrome]} < 256"
fi
if is_wanted pprof-stacks; then
	target "folding 200,000 stacks needs under 256 MB (${peak[pprof-stacks folded]})" "${peak[pprof-stacks folded]} < 256"
fi
if is_wanted go-waiters; then
	make_input go-waiters 1000 "$inputs/go-one-queue"
	bytes=$("$longpole" export "$inputs/go-one-queue" --format sqlite | wc -c)
	times=$(calculate %.1f "$bytes / $(stat -c %s "$inputs/go-one-queue")")
	target "the database of 1,000 waiters for a lock is under 20 times its trace ($times)" "$times < 20"
fi
if is_wanted busy; then
	busy=$(busy_trace 100)
	times_latency() {
		measure_in_turns 3 "$longpole" latency "$busy" -- "$longpole" "$@" | awk '{ printf "%.2f", $3 / $1 }'
	}
	times=$(times_latency export "$busy" --format sqlite)
	target "a database of the busy trace takes under 8 times the CPU of latency ($times)" "$times > 0 && $times < 8"
	times=$(times_latency diff "$busy" "$busy")
	target "a diff of two takes under 2.5 times ($times)" "$times > 0 && $times < 2.5"
fi
exit "$missed"
