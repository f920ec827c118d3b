#!/usr/bin/env bash
# Runs every linter. With arguments, clang-tidy looks at those files only.
set -euo pipefail
cd "$(dirname "$0")/.."

tracked() { git ls-files --cached --others --exclude-standard -- "$@"; }

scripts/check-includes.sh
tracked '*.h' '*.cpp' | xargs clang-format --dry-run --Werror
tracked '*.sh' .ci/run | xargs shellcheck --external-sources
scripts/lint-go.sh
scripts/node-tools.sh
tracked '*.js' '*.mjs' | xargs node_modules/.bin/eslint --max-warnings 0
tracked '*.js' '*.mjs' '*.ts' '*.css' | xargs node_modules/.bin/prettier --check --log-level warn
node_modules/.bin/tsc

clang_tidy=$(scripts/toolchain.sh clang-tidy)
# The whole project is read a layer at a time, as it is compiled; named files are read one by one.
scripts/configure.sh build/lint -DLONGPOLE_TESTS=ON -DLONGPOLE_WHOLE_LAYERS=ON \
	"-DCMAKE_UNITY_BUILD=$( (($# > 0)) && echo OFF || echo ON)"
# The page's bundle is generated, and is no source of ours.
units() { sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/lint/compile_commands.json | grep -v /generated/; }
# RapidJSON 1.1 has a template that is never used and that a recent clang refuses, unless parsing is delayed.
if (($# > 0)); then printf '%s\n' "$@"; else units; fi |
	xargs -n 1 -P "${JOBS:-$(nproc)}" "$clang_tidy" -p build/lint --quiet --config-file=.clang-tidy --extra-arg=-Wno-unknown-warning-option \
		--extra-arg=-Wno-error --extra-arg=-fdelayed-template-parsing
echo "The linters found nothing."
