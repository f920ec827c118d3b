#!/usr/bin/env bash
# Holds the source to the layout that docs/architecture.md describes.
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

most_files_in_a_folder=40

status=0
complain() {
	if [[ -z $2 ]]; then return; fi
	printf '%s:\n%s\n' "$1" "$2" >&2
	status=1
}
# Prints the project includes under a folder, except those whose path starts with a match of the pattern.
includes_beyond() { grep -rn '^#include "' "$1" | grep -Ev "#include \"($2)" || true; }

for folder in src/*/; do
	layer=$(basename "$folder")
	uses=$(sed -nE "s/^add_layer\($layer( USES ([a-z ]+))?[ )].*/$layer \2/p" CMakeLists.txt | xargs | tr ' ' '|')
	if [[ -z $uses ]]; then complain "Not a layer in CMakeLists.txt" "$folder"; fi
	complain "$layer may include only $uses" "$(includes_beyond "$folder" "($uses)/[^.]")"
done

for folder in src/runtimes/*/; do
	own=${folder#src/}
	complain "Outside ${own}, only runtimes/registry.cpp may include it; the rest go through runtimes/runtime.h" \
		"$(grep -rn "^#include \"$own" src | grep -Ev "^($folder|src/runtimes/registry.cpp)" || true)"
	complain "${own}wire decodes bytes, so it may include only itself, base, model and formats" \
		"$(includes_beyond "${folder}wire" "${own}wire/|base/|model/|formats/")"
	for part in "$folder"*/; do
		if [[ $part == "${folder}live/" ]]; then continue; fi
		complain "Of $own, only live/ may reach the network, the host or the disk" \
			"$(grep -rnE "^#include \"(net|host|io|${own}live)/" "$part" || true)"
	done
done

complain "To name a frame in an answer, ask analysis/blame/blame.h" \
	"$(grep -rn 'best_owned_frame' src | grep -Ev '^src/(model|paths|runtimes|analysis/blame)/' || true)"
complain "Only net may use the networking libraries" \
	"$(grep -rnE '^#include <(boost/(asio|beast)|openssl)' src | grep -v '^src/net/' || true)"
complain "Only cli may print or exit" \
	"$(grep -rnE 'std::(cout|cerr|exit)\b|\b(stdout|stderr)\b[,)]|fmt::print\(' src | grep -v '^src/cli/' || true)"
complain "Split each of these folders, which hold over $most_files_in_a_folder files" \
	"$(git ls-files --cached --others --exclude-standard | xargs dirname | sort | uniq -c | awk "\$1 > $most_files_in_a_folder")"
exit $status
