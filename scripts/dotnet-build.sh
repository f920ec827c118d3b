#!/usr/bin/env bash
# Builds the C# program in a folder of this repository, if its sources have changed,
# and prints the path of its .dll.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=${1:?usage: $0 FOLDER}
project=$(echo "$folder"/*.csproj)
name=$(basename "$project" .csproj)
dll=$PWD/build/dotnet/$name/$name.dll

if [[ ! -f $dll || -n $(find "$folder" tests/workloads/dotnet/{shared,web} Directory.Build.props -newer "$dll" -print -quit) ]]; then
	dotnet=$(scripts/toolchain.sh dotnet-8)
	export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true
	export DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
	if ! output=$("$dotnet" build "$project" --configuration Release --output "$(dirname "$dll")" --disable-build-servers 2>&1); then
		echo "$output" >&2
		exit 1
	fi
	touch "$dll"
fi
echo "$dll"
