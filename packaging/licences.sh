#!/usr/bin/env bash
# Copies the licences of all that is linked into the static binary, as its packages give them.
#
#   packaging/licences.sh LINKER_MAP ROOT FOLDER
#
# ROOT is where the libraries are: /, or the folder that scripts/prepare-arm64.sh filled.
set -euo pipefail
map=$1 root=$(realpath "$2") folder=$3
root=${root%/}

# The linker cannot tell us of these.
headers=(CLI/CLI.hpp fmt/format.h protozero/pbf_message.hpp rapidjson/writer.h toml++/toml.h boost/version.hpp)

# Each of these prints a file's copyright file, and the name and version of its source.
from_root() {
	local list
	list=$(grep --files-with-matches --line-regexp --fixed-strings ".${1#"$root"}" "$root"/packages/*.files) || return
	echo "$root/usr/share/doc/$(basename "$list" .files)/copyright $(<"${list%.files}.source")"
}
from_host() {
	local owner source
	# A package may know its file by the path from before /lib moved into /usr.
	owner=$(dpkg-query --search "$1" 2>/dev/null || dpkg-query --search "${1#/usr}" 2>/dev/null) || return
	if [[ ${owner%%:*} == *-cross ]]; then
		# Its own source is only a recipe for building another.
		source=$(dpkg-query --show --showformat '${Built-Using}' "${owner%%: *}" | sed -E 's/^([^ ]+) \(= ([^)]+)\).*/\1 \2/')
	else
		source=$(dpkg-query --show --showformat '${source:Package} ${source:Version}' "${owner%%: *}")
	fi
	echo "/usr/share/doc/${owner%%:*}/copyright $source"
}

mkdir -p "$folder"
{
	sed -n 's|^LOAD \(.*\.a\)$|\1|p' "$map" | grep -v '^liblongpole_' | sed "s|^[^/]|$(dirname "$map")/&|"
	printf '%s\n' "${headers[@]/#/$root/usr/include/}"
} | xargs realpath | sort -u | while read -r file; do
	find_owner=from_host
	if [[ -n $root && $file == "$root"/* ]]; then find_owner=from_root; fi
	if ! read -r copyright source version < <($find_owner "$file"); then
		echo "No package owns $file, so its licence is not known. Build the package on Debian or Ubuntu." >&2
		exit 1
	fi
	cp "$copyright" "$folder/$source.txt"
	echo "$source $version"
done | sort -u >"$folder/VERSIONS"

# Those files refer to the long licences instead of quoting them.
grep -ohE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$folder"/*.txt | sort -u | while read -r common; do
	if [[ -f $common ]]; then cp "$common" "$folder/"; fi
done
cat >"$folder/README" <<'TEXT'
longpole is linked with the libraries in VERSIONS; `apt-get source NAME=VERSION` gives the source of each.
The C library is under the LGPL. To use another version of it, build longpole from its source with `make package`.
TEXT
