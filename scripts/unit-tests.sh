#!/usr/bin/env bash
# Builds everything in a folder, with any further CMake flags, and runs the unit tests.
# Those that read the corpus need LONGPOLE_CORPUS; without it they skip by name.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$1
shift
jobs=${JOBS:-$(nproc)}
scripts/configure.sh "$folder" -DLONGPOLE_TESTS=ON "$@"
cmake --build "$folder" --parallel "$jobs"
# Under the sanitizers the tests take minutes, so each core runs a share of them.
seq 0 $((jobs - 1)) |
	GTEST_TOTAL_SHARDS=$jobs xargs -P "$jobs" -I {} env GTEST_SHARD_INDEX={} "$folder/unit_tests" --gtest_brief=1
