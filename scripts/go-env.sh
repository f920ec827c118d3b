# shellcheck shell=bash
# Sourced by the scripts that run Go. Moves to the repository's root and keeps Go
# offline: the Go code here uses only the standard library.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
unset GOROOT
export GOTOOLCHAIN=local CGO_ENABLED=0 GOPROXY=off GOWORK=off GOFLAGS=-buildvcs=false

# Go reads its telemetry mode from a file in the config folder and from nowhere
# else. A folder of our own turns it off without changing the user's setting.
export XDG_CONFIG_HOME=$PWD/build/go-config
mkdir -p "$XDG_CONFIG_HOME/go/telemetry"
echo off >"$XDG_CONFIG_HOME/go/telemetry/mode"
