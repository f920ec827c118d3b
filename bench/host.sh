#!/usr/bin/env bash
# What the kernel's evidence costs the service and longpole at 300 requests a second, against --host off in the same
# run; and longpole's descriptors and memory beside a service with 1,000 threads.
set -euo pipefail
# shellcheck source=bench/lib/incident.sh
source "$(dirname "$0")/lib/incident.sh"

rounds=7
seconds=4
"$go" build -o "$work/steady" ./bench/steady

cpu_nanoseconds() { cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'; }

# percent_of_a_core MODE prints the service's and the recorder's.
percent_of_a_core() {
	local service recorder
	start_recorder --detail light --host "$1"
	sleep 1
	service=$(cpu_nanoseconds "$service_pid") recorder=$(cpu_nanoseconds "$recorder_pid")
	sleep "$seconds"
	calculate '%.3f ' "($(cpu_nanoseconds "$service_pid") - $service) / $seconds / 1e7"
	calculate '%.3f ' "($(cpu_nanoseconds "$recorder_pid") - $recorder) / $seconds / 1e7"
	stop_recorder
}

median_of() { awk "{ print $1 }" "$scratch/rounds" | sort -g | awk '{ value[NR] = $1 } END { printf "%.2f", value[(NR + 1) / 2] }'; }

for runtime in go dotnet; do
	start_incident "$runtime"
	wrk -t1 -c8 -d5s "$service_url" >/dev/null # for the JIT compiler
	mkfifo "$scratch/$runtime.load"
	"$work/steady" "$service_url?n=" 300 <>"$scratch/$runtime.load" >/dev/null &
	load_pid=$!
	started+=("$load_pid")
	for ((round = 0; round < rounds; round++)); do
		for mode in off counters auto; do percent_of_a_core $mode; done
		echo
	done >"$scratch/rounds"
	kill "$load_pid"
	stop_incident
	# shellcheck disable=SC2016 # awk reads these
	for mode in 'counters $3 $4' 'switches $5 $6'; do
		read -r name service recorder <<<"$mode"
		theirs=$(median_of "$service - \$1") ours=$(median_of "$recorder - \$2")
		target "$runtime, $name: $theirs% of a core more for the service (from $(median_of '$1')%), under 1%" "$theirs < 1"
		target "$runtime, $name: $ours% more for longpole (from $(median_of '$2')%), under 2%" "$ours < 2"
	done
done

# An event is opened for each thread and none for a CPU, so only the service's own count of processors is raised.
export GOMAXPROCS=64
start_incident go
curl --silent --noproxy '*' "${service_url%/work}/threads?count=1000"
"$work/steady" "$service_url?n=" 300 <>"$scratch/go.load" >/dev/null &
started+=("$!")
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
