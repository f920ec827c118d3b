#!/usr/bin/env bash
# Installs what package.json names, unless node_modules already has it. None of it runs a script of its own.
set -euo pipefail
cd "$(dirname "$0")/.."

# The linters and the tests may both ask at once.
mkdir -p build
exec 9>build/node-tools.lock
flock 9
if ! cmp -s package-lock.json node_modules/.installed; then
	npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel error >&2
	cp package-lock.json node_modules/.installed
fi
