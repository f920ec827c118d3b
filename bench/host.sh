#!/usr/bin/env bash
# What the kernel's evidence costs the service and longpole at 300 requests a second, against a twin in the same
# run; and longpole's descriptors and memory beside a service with 1,000 threads.
set -euo pipefail
# shellcheck source=bench/lib/incident.sh
source "$(dirname "$0")/lib/incident.sh"

rounds=5
seconds=3
"$go" build -o "$work/steady" ./bench/steady
mkfifo "$scratch/load"

cpu_nanoseconds() { cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'; }

start_load() {
	"$work/steady" "$service_url?n=" 300 <>"$scratch/load" >/dev/null &
	started+=("$!")
}

# watch_one MODE WATCHED TWIN prints how much more of a core the watched one takes, and the recorder's own, in percent.
# The recorder traces an idle third service, since what tracing costs varies by more than all that is measured here.
watch_one() {
	local before recorder
	start_recorder --detail light --host "$1" --host-pid "$2" 2>/dev/null
	sleep 0.5
	before=$(($(cpu_nanoseconds "$2") - $(cpu_nanoseconds "$3"))) recorder=$(cpu_nanoseconds "$recorder_pid")
	sleep "$seconds"
	calculate '%.3f ' "($(cpu_nanoseconds "$2") - $(cpu_nanoseconds "$3") - ($before)) / $seconds / 1e7"
	calculate '%.3f ' "($(cpu_nanoseconds "$recorder_pid") - $recorder) / $seconds / 1e7"
	# A snapshot says which evidence was in use.
	kill -USR1 "$recorder_pid"
	stop_recorder
	if grep -qs host_evidence_partial "$scratch"/out/*.json; then touch "$scratch/fallbacks"; fi
}

# median_of MODE EXPRESSION, of the figures of a round in which the twins took turns.
median_of() {
	awk "{ first = \$1; ours = \$2; second = \$3; print $2 }" "$scratch/$1" | sort -g |
		awk '{ value[NR] = $1 } END { printf "%.2f", value[(NR + 1) / 2] }'
}

start_incident go
idle_target=$service_target
for runtime in go dotnet; do
	twins=() others=${#started[@]}
	for _ in 1 2; do
		start_incident "$runtime"
		wrk -t1 -c8 -d5s "$service_url" >/dev/null # for the JIT compiler
		start_load
		twins+=("$service_pid")
	done
	service_target=$idle_target
	for mode in off counters auto; do
		for ((round = 0; round < rounds; round++)); do
			echo "$(watch_one $mode "${twins[0]}" "${twins[1]}") $(watch_one $mode "${twins[1]}" "${twins[0]}")"
		done >"$scratch/$mode"
	done
	kill -9 "${started[@]:others}"
	wait "${started[@]:others}" 2>/dev/null || true
	started=("${started[@]:0:others}")
	rm "$scratch"/*.hello "$scratch"/*.input
	echo "$runtime, --host off: $(median_of off '(first + second) / 2')% of a core more for the service, which is the noise"
	for mode in counters auto; do
		theirs=$(median_of $mode '(first + second) / 2')
		ours=$(calculate %.2f "$(median_of $mode ours) - $(median_of off ours)")
		target "$runtime, --host $mode: $theirs% of a core more for the service, under 1%" "$theirs < 1"
		target "$runtime, --host $mode: $ours% more for longpole, under 2%" "$ours < 2"
	done
done

target "no run fell back to counters" "$([[ -e $scratch/fallbacks ]] && echo 0 || echo 1)"

# An event is opened for each thread and none for a CPU, so only the service's own count of processors is raised.
export GOMAXPROCS=64
start_incident go
curl --silent --noproxy '*' "${service_url%/work}/threads?count=1000"
start_load
declare -A descriptors megabytes percent
for mode in off auto; do
	start_recorder --detail light --host $mode
	before=$(cpu_nanoseconds "$recorder_pid")
	sleep 10
	percent[$mode]=$(calculate %.2f "($(cpu_nanoseconds "$recorder_pid") - $before) / 1e8")
	descriptors[$mode]=$(find "/proc/$recorder_pid/fd" -mindepth 1 | wc -l)
	megabytes[$mode]=$(peak_megabytes "$recorder_pid")
	stop_recorder
done
threads=$(find "/proc/$service_pid/task" -mindepth 1 -maxdepth 1 | wc -l)
target "$threads threads: $((descriptors[auto] - descriptors[off])) more descriptors, at most 140" "$threads >= 1000 && ${descriptors[auto]} - ${descriptors[off]} <= 140"
target "$threads threads: $((megabytes[auto] - megabytes[off])) MB more, at most 10" "${megabytes[auto]} - ${megabytes[off]} <= 10"
target "$threads threads: ${percent[auto]}% of a core against ${percent[off]}%, under 2% more" "${percent[auto]} - ${percent[off]} < 2"
exit "$missed"
