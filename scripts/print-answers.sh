#!/usr/bin/env bash
# Prints what every command that reads files says about a source, as text that diff can compare.
#
#   scripts/print-answers.sh [--abridged] LONGPOLE SOURCE
#
# With --abridged, a long answer is cut to its first lines and a checksum of the whole.
set -euo pipefail

is_abridged=false
if [[ ${1:-} == --abridged ]]; then
	is_abridged=true
	shift
fi
if (($# != 2)); then
	echo "usage: $0 [--abridged] LONGPOLE SOURCE" >&2
	exit 2
fi
longpole=$1
source=$2

export LC_ALL=C.UTF-8
unset COLUMNS
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Each of these turns a command's output, in $work/out, into lines.
text() { cat "$work/out"; }
json() { sed 's/},{/},\n{/g' "$work/out"; }
page() { sed -n 's/.*<script type="application\/json" id="data">//p' "$work/out" | sed 's/[]}],[[{]/&\n/g'; }
pprof() { if [[ -s $work/out ]]; then gzip -dc "$work/out" | od -A x -t x1z -w32; fi; }
sqlite() { sqlite3 "$work/out" .dump; }

# answer FORM LINES ARGUMENTS...
answer() {
	local form=$1 lines=$2 status=0
	shift 2
	echo "\$ longpole $*"
	"$longpole" "$@" >"$work/out" 2>"$work/err" </dev/null || status=$?
	"$form" >"$work/lines"
	if $is_abridged; then
		head -n "$lines" "$work/lines" | cut -b -400 >"$work/start"
		cat "$work/start"
		cmp -s "$work/start" "$work/lines" || echo "[$(wc -l <"$work/lines") lines in all, $(sha256sum <"$work/lines" | cut -c -16)]"
	else
		cat "$work/lines"
	fi
	cat "$work/err"
	printf '[exit code %d]\n\n' $status
}

answer text 60 info "$source"
answer json 5 info "$source" --json
answer text 10 events "$source"
answer json 0 events "$source" --json --no-stacks
answer text 200 latency "$source"
answer text 200 latency "$source" --all
answer json 15 latency "$source" --json
answer text 100 latency "$source" --request slowest
answer text 30 latency "$source" --request slowest --all
answer json 15 latency "$source" --request slowest --json
answer text 100 memory "$source"
answer text 100 memory "$source" --leaks
answer json 15 memory "$source" --leaks --json
answer text 40 profile "$source"
answer json 5 profile "$source" --json
for type in wall sync critical-path alloc_space gc-triggers; do answer text 20 profile "$source" --type $type; done
answer text 40 diff "$source" "$source"
answer json 5 diff "$source" "$source" --json
answer text 5 export "$source" --format folded
answer json 5 export "$source" --format speedscope
answer pprof 0 export "$source" --format pprof
answer json 10 export "$source" --format chrome
answer sqlite 0 export "$source" --format sqlite
answer page 0 report "$source" -o -
