#!/usr/bin/env bash
# Runs the live tests of the recorder, and of a joint capture, against a longpole built with ThreadSanitizer.
# FLAGS go to `go test`.
#
#   scripts/race-tests.sh [FLAGS]
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/configure.sh build/races -DLONGPOLE_SANITIZE_THREADS=ON "-DCMAKE_CXX_COMPILER=$(scripts/toolchain.sh clang)"
cmake --build build/races --parallel "${JOBS:-$(nproc)}" --target longpole

# The tests look at only some of what longpole prints, so its reports go to files.
reports=$PWD/build/races/reports
rm -rf "$reports"
mkdir "$reports"
status=0
# None of these tests runs check_paths or check_matches.
TSAN_OPTIONS="log_path=$reports/race" LONGPOLE_BIN=build/races/longpole LONGPOLE_CHECK_PATHS=/bin/false \
	LONGPOLE_CHECK_MATCHES=/bin/false scripts/live-tests.sh -run '^Test(Recorder|DownstreamThat)' -parallel 2 "$@" || status=$?
if compgen -G "$reports/*" >/dev/null; then
	cat "$reports"/*
	exit 1
fi
echo "ThreadSanitizer reported nothing."
exit "$status"
