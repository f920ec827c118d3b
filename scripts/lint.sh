#!/usr/bin/env bash
# Runs every linter. With arguments, clang-tidy looks at those files only.
set -euo pipefail
cd "$(dirname "$0")/.."

tracked() { git ls-files --cached --others --exclude-standard -- "$@"; }

scripts/check-includes.sh
tracked '*.h' '*.cpp' | xargs clang-format --dry-run --Werror
tracked '*.sh' .ci/run | xargs shellcheck --external-sources
scripts/lint-go.sh

clang_tidy=$(scripts/toolchain.sh clang-tidy)
scripts/configure.sh build/lint -DLONGPOLE_TESTS=ON
# RapidJSON 1.1 has a template that is never used and that a recent clang refuses, unless parsing is delayed.
if (($# > 0)); then printf '%s\n' "$@"; else tracked '*.cpp'; fi |
	xargs -n 1 -P "${JOBS:-$(nproc)}" "$clang_tidy" -p build/lint --quiet --extra-arg=-Wno-unknown-warning-option \
		--extra-arg=-Wno-error --extra-arg=-fdelayed-template-parsing
echo "The linters found nothing."
