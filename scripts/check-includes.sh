#!/usr/bin/env bash
# Fails if a layer includes one that CMakeLists.txt does not let it use, or a library outside its home.
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

status=0
complain() {
	if [[ -z $2 ]]; then return; fi
	printf '%s:\n%s\n' "$1" "$2" >&2
	status=1
}

for folder in src/*/; do
	layer=$(basename "$folder")
	uses=$(sed -nE "s/^add_layer\($layer( USES ([a-z ]+))?[ )].*/$layer \2/p" CMakeLists.txt | xargs | tr ' ' '|')
	if [[ -z $uses ]]; then complain "Not a layer in CMakeLists.txt" "$folder"; fi
	complain "$layer may include only $uses" "$(grep -rn '^#include "' "$folder" | grep -Ev "#include \"($uses)/[^.]" || true)"
done
complain "Only net may use the networking libraries" \
	"$(grep -rnE '^#include <(boost/(asio|beast)|openssl)' src | grep -v '^src/net/' || true)"
complain "Only cli may print or exit" \
	"$(grep -rnE 'std::(cout|cerr|exit)\b|\b(stdout|stderr)\b[,)]|fmt::print\(' src | grep -v '^src/cli/' || true)"
exit $status
