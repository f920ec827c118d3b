#!/usr/bin/env bash
# Builds everything in a folder, with any further CMake flags, and runs the unit tests.
# Those that read the corpus need LONGPOLE_CORPUS; without it they skip by name.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$1
shift
scripts/configure.sh "$folder" -DLONGPOLE_TESTS=ON "$@"
cmake --build "$folder" --parallel "${JOBS:-$(nproc)}"
"$folder/unit_tests" --gtest_brief=1
