#!/usr/bin/env bash
# Runs longpole against real Go and .NET services.
#
#   scripts/live-tests.sh [FLAGS]           one case of each kind, live and replayed, and live bad input
#   scripts/live-tests.sh record [FLAGS]    makes tests/recordings again, and replays them
#   scripts/live-tests.sh accuracy [FLAGS]  every planted case and its healthy twin, as a table
#
# FLAGS go to `go test`, as in -run Caddy.
#
#   LONGPOLE_BIN            the binary to test (build/longpole)
#   LONGPOLE_CHECK_PATHS    the program that checks every path's tiling (build/check_paths)
#   LONGPOLE_CHECK_MATCHES  the one that checks calls' matches against logged ids (build/check_matches)
#   LONGPOLE_CASES          a regex that picks planted cases, by names like mutex.go-1.22-tasks
#   LONGPOLE_KEEP           a folder that keeps the accuracy table's recordings; those already there are reused
#   LONGPOLE_SEEDS          the seeds of the accuracy table ("1 2 3")
set -euo pipefail
# shellcheck source=scripts/go-env.sh
source "$(dirname "$0")/go-env.sh"

case ${1:-} in
accuracy)
	shift
	selection=(-run '^TestAccuracy' -timeout 3h)
	export LONGPOLE_SCORES=$PWD/build/accuracy.jsonl
	rm -f "$LONGPOLE_SCORES"
	;;
record)
	shift
	selection=(-run '^(TestMakeRecordings|TestReplay)' -timeout 30m)
	# -trimpath keeps this machine's folders out of the recordings' stacks.
	export LONGPOLE_RECORD=1 GOFLAGS="$GOFLAGS -trimpath"
	unset LONGPOLE_KEEP
	;;
'' | -*) selection=(-short -parallel 4 -timeout 15m) ;;
*)
	echo "usage: $0 [accuracy|record] [go test flags]" >&2
	exit 2
	;;
esac

for program in "${LONGPOLE_BIN:-build/longpole}" "${LONGPOLE_CHECK_PATHS:-build/check_paths}" \
	"${LONGPOLE_CHECK_MATCHES:-build/check_matches}"; do
	if [[ ! -x $program ]]; then
		echo "$program is not built; make test builds it" >&2
		exit 1
	fi
done

go=$(any_go) || skip_without Go "the live tests in tests/live"
# Verbose, so that skips are named, but without the line that starts each test.
status=0
"$go" test ./tests/live/... -p 1 -count 1 -v "${selection[@]}" "$@" | grep --line-buffered -Ev '^=== (RUN|PAUSE|CONT|NAME)' ||
	status=$?
if [[ -s ${LONGPOLE_SCORES:-} ]]; then "$go" run ./tests/live/score/table "$LONGPOLE_SCORES"; fi
exit "$status"
