#!/usr/bin/env bash
# Checks all Go code with gofmt and go vet.
set -euo pipefail
# shellcheck source=scripts/go-env.sh
source "$(dirname "$0")/go-env.sh"

go=$(any_go) || skip_without Go "gofmt and go vet"
folders=(bench examples tests)

unformatted=$("$("$go" env GOROOT)/bin/gofmt" -l "${folders[@]}")
if [[ -n $unformatted ]]; then
	printf 'gofmt would change:\n%s\n' "$unformatted" >&2
	exit 1
fi
# go.mod names the oldest Go supported, so vet also reports library calls newer than that.
packages=("${folders[@]/#/./}")
"$go" vet "${packages[@]/%//...}"
if [[ -d /usr/share/gocode/src/google.golang.org/grpc ]]; then
	scripts/with-debian-gopath.sh "$go" vet longpole/tests/workloads/go/{planted,relay}
else
	skip_without golang-google-grpc-dev "go vet of the cases that use Debian's libraries"
fi
