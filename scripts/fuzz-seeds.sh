#!/usr/bin/env bash
# Records small inputs of every format, for the fuzzers to start from, into a new folder.
set -euo pipefail
# shellcheck source=scripts/go-env.sh
source "$(dirname "$0")/go-env.sh"

longpole=${LONGPOLE_BIN:-build/longpole}
shrink=${LONGPOLE_SHRINK:-build/fuzz/shrink_nettrace}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
seeds=$scratch/seeds
mkdir -p "$seeds"/{go,legacy-go,nettrace,pprof,heap-text,goroutine-text,gcdump,heap-walk,watch-log,ipc,pdb}

# start COMMAND... sets pid, and greeting to its first line. It ends when its input closes.
start() {
	coproc service { exec "$@"; }
	# shellcheck disable=SC2154 # coproc sets it
	pid=$service_PID
	read -r -u "${service[0]}" greeting
}
stop() {
	local input=${service[1]}
	exec {input}>&-
	wait "$pid" || true
}
field() { grep -oiP "\"$1\": *\"\K[^\"]*" <<<"$greeting"; }
fetch() { curl --fail --silent --show-error --noproxy '*' "$@"; }
# visit URL COUNT sends ten requests a second.
visit() { fetch --rate 10/s "$1?[1-$2]" >/dev/null; }

for version in 1.21 1.22 1.26; do
	GO111MODULE=off "$(scripts/toolchain.sh "go-$version")" build -o "$scratch/service" ./tests/workloads/go/legacy
	for tasks in true false; do
		start "$scratch/service" "-tasks=$tasks"
		pages=$(field debug_url)/debug/pprof folder=go
		if [[ $version == 1.21 ]]; then folder=legacy-go; fi
		fetch "$pages/profile?seconds=2" | gunzip >"$seeds/pprof/cpu-$version" &
		profiler=$!
		fetch "$pages/trace?seconds=1.5" >"$seeds/$folder/$version-$tasks" &
		visit "$(field url)" 18
		wait "$profiler" $!
		for page in heap goroutine; do fetch "$pages/$page" | gunzip >"$seeds/pprof/$page-$version"; done
		fetch "$pages/heap?gc=1&debug=1" >"$seeds/heap-text/$version"
		for debug in 1 2; do fetch "$pages/goroutine?debug=$debug" >"$seeds/goroutine-text/$version-$debug"; done
		if [[ $version$tasks == 1.26true ]]; then
			visit "$(field url)" 40 &
			"$longpole" watch "$pages" --duration 4s --log "$seeds/watch-log/go" >/dev/null
			wait $!
		fi
		stop
	done
done

export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
dotnet=$(scripts/toolchain.sh dotnet-8)
for case in child-delay held-lock; do
	start "$dotnet" "$(scripts/dotnet-build.sh tests/workloads/dotnet/web)" "$case" planted
	visit "$(field url)/orders/1" 3
	visit "$(field url)/orders/1" 80 &
	"$longpole" latency "$pid" --duration 3s --max-overhead 100% --save "$scratch/web.nettrace" >/dev/null
	wait $!
	"$shrink" "$scratch/web.nettrace" AspNetCore >"$seeds/nettrace/$case"
	stop
done
"$shrink" examples/gallery/gallery.nettrace.zst DotNETRuntime >"$seeds/nettrace/gallery"

start "$dotnet" "$(scripts/dotnet-build.sh tests/workloads/dotnet/planted)" mix 50
"$longpole" watch "$pid" --duration 3s --allocations on --log "$scratch/dotnet.log" >/dev/null
head -n 12 "$scratch/dotnet.log" >"$seeds/watch-log/dotnet"
# The answers to a request for the process's description, and to a command that does not exist.
for command in 4 177; do
	# shellcheck disable=SC2059 # the command is part of the format
	printf "DOTNET_IPC_V1\0\24\0\4\\$command\0\0" |
		nc -N -U "${TMPDIR:-/tmp}"/dotnet-diagnostic-"$pid"-*-socket >"$seeds/ipc/$command"
done
stop

# A real heap is too large for a fuzzer, so these are the small ones that the tests write.
LONGPOLE_FUZZ_SEEDS=$seeds build/unit_tests --gtest_filter='Holders.*' --gtest_brief=1 >&2

cp tests/runtimes/dotnet/pdb/sample.{pdb,dll} build/dotnet/{web/web,planted/planted}.pdb "$seeds/pdb"

# The corpus has versions that no runtime here writes. A fuzzer ignores the files of another.
if [[ -n ${LONGPOLE_CORPUS:-} ]]; then
	for pair in go:go go:legacy-go dotnet:nettrace; do
		find "$LONGPOLE_CORPUS/${pair%:*}" -type f -size -30k -exec cp -t "$seeds/${pair#*:}" {} +
	done
fi

mv "$seeds" "${1:?usage: $0 FOLDER}"
