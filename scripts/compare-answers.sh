#!/usr/bin/env bash
# Shows where two builds of longpole answer differently, and fails if they do.
#
#   scripts/compare-answers.sh OLD NEW SOURCE...
set -euo pipefail

if (($# < 3)); then
	echo "usage: $0 OLD NEW SOURCE..." >&2
	exit 2
fi
print_answers=$(dirname "$0")/print-answers.sh
old=$1
new=$2
shift 2

differing=0
for source in "$@"; do
	diff -u --show-function-line='^\$ longpole' --label "old: $source" --label "new: $source" \
		<("$print_answers" "$old" "$source") <("$print_answers" "$new" "$source") || differing=$((differing + 1))
done
echo "The answers differ for $differing of $# sources."
((differing == 0))
