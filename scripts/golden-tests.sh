#!/usr/bin/env bash
# Checks that the answers about our own recordings are still those in tests/golden.
# With --update, it writes them there instead; review the change with git diff.
set -euo pipefail
cd "$(dirname "$0")/.."

longpole=${LONGPOLE_BIN:-build/longpole}
sources=(examples/*/*trace examples/*/*trace.zst tests/page/*.zst tests/stored/*/ tests/stored/*/*.zst tests/stored/*/*.log)
sources+=(tests/stored/*/saved/slow.trace.zst)
# One for each way that the walk builds a chain or lays something over it.
sources+=(tests/recordings/go/{connection-pool,fan-out,grpc-client,legacy.go-1.21-http,starvation,stop-the-world}.*)
sources+=(tests/recordings/dotnet/{blocking-gc,held-lock,starved-pool}.*)

answers=$(mktemp -d)
trap 'rm -r "$answers"' EXIT
# shellcheck disable=SC2016 # The inner shell expands them.
for source in "${sources[@]%/}"; do
	name=${source#tests/}
	printf '%s\n' "$longpole" "$source" "$answers/${name//\//-}.txt"
done |
	xargs -d '\n' -n 3 -P "${JOBS:-$(nproc)}" sh -c 'scripts/print-answers.sh --abridged "$0" "$1" >"$2"'

if [[ ${1:-} == --update ]]; then
	rm -f tests/golden/*.txt
	cp "$answers"/* tests/golden
elif diff -ru tests/golden "$answers"; then
	echo "The answers about ${#sources[@]} sources are as in tests/golden."
else
	echo "Answers have changed. If that is meant, run: make update-goldens" >&2
	exit 1
fi
