#!/usr/bin/env bash
# Runs the tests of the report page and of the exports in Chromium. Arguments name test files.
#
#   LONGPOLE_BIN       the binary to test (build/longpole)
#   LONGPOLE_CHROMIUM  the browser (chromium, on PATH)
set -euo pipefail
# shellcheck source=scripts/go-env.sh
source "$(dirname "$0")/go-env.sh"

command -v npm >/dev/null || skip_without Node.js "the browser tests"
LONGPOLE_CHROMIUM=$(command -v "${LONGPOLE_CHROMIUM:-chromium}") || skip_without Chromium "the browser tests"
LONGPOLE_GO=$(any_go) || skip_without Go "the browser tests"
export LONGPOLE_CHROMIUM LONGPOLE_GO
scripts/node-tools.sh

shopt -s nullglob
(($# > 0)) || set -- tests/page/*.test.js tests/exports/*.test.js
node --test --test-reporter spec "$@"
