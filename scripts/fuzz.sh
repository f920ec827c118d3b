#!/usr/bin/env bash
# Fuzzes the parsers under ASan and UBSan, side by side, and prints what each got through.
#
#   scripts/fuzz.sh [SECONDS [TARGET...]]   default: 1800 seconds, and all targets
#
# Inputs, logs and findings stay in build/fuzz/runs/TARGET, so a later run goes on from there.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-1800}
targets=("${@:2}")
if ((${#targets[@]} == 0)); then targets=(go legacy-go nettrace pprof heap-text goroutine-text gcdump heap-walk watch-log ipc pdb); fi

scripts/configure.sh build/fuzz -DLONGPOLE_TESTS=ON -DLONGPOLE_FUZZ=ON "-DCMAKE_CXX_COMPILER=$(scripts/toolchain.sh clang)"
cmake --build build/fuzz --parallel "${JOBS:-$(nproc)}" --target fuzz shrink_nettrace
for target in "${targets[@]}"; do
	if [[ -d build/fuzz/seeds/$target ]]; then continue; fi
	rm -rf build/fuzz/seeds
	scripts/fuzz-seeds.sh build/fuzz/seeds
done

# With ASan's defaults, a third of the time goes into page faults on buffers that it has just given back.
export ASAN_OPTIONS=${ASAN_OPTIONS:-quarantine_size_mb=32:allocator_release_to_os_interval_ms=-1}

run() {
	local folder=build/fuzz/runs/$1 verdict="no finding"
	mkdir -p "$folder/inputs"
	LONGPOLE_FUZZ_TARGET=$1 /usr/bin/time -o "$folder/time" -f '%e s, %U + %S s of CPU' \
		build/fuzz/fuzz "$folder/inputs" "build/fuzz/seeds/$1" -max_total_time="$seconds" -max_len=150000 -timeout=120 \
		-malloc_limit_mb=512 -close_fd_mask=1 -print_final_stats=1 -artifact_prefix="$folder/" 2>"$folder/log" ||
		verdict="FINDING, see $folder/log"
	echo "$1: $(sed -n 's/^stat::number_of_executed_units: *//p' "$folder/log") inputs in $(tail -n 1 "$folder/time"); $verdict"
	[[ $verdict == "no finding" ]]
}

runs=()
for target in "${targets[@]}"; do
	run "$target" &
	runs+=($!)
done
status=0
for each in "${runs[@]}"; do wait "$each" || status=1; done
exit "$status"
