#!/usr/bin/env bash
# What `memory --leaks` adds to the pauses of a service with ten million live objects and frequent
# background collections. It has no target: the runtime does that work, and the figure is a warning.
set -euo pipefail
# shellcheck source=bench/lib/dotnet.sh
source "$(dirname "$0")/lib/dotnet.sh"

# longest_pause FLAGS... prints milliseconds.
longest_pause() {
	"$longpole" memory "${service_pid[crowded]}" --json --duration 8s "$@" 2>/dev/null |
		grep -o '"longest_pause_ns":[0-9]*' | awk -F: '{ printf "%.1f", $2 / 1e6 }'
}

for version in 8 10; do
	start_service crowded "$version" crowded 100
	sleep 4
	echo ".NET $version: the longest pause is $(longest_pause) ms, and $(longest_pause --leaks) ms with --leaks"
	stop_service crowded
done
