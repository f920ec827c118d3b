#!/usr/bin/env bash
# Copies the licences of all that is linked into the static binary, as this system's packages give them.
#
#   packaging/licences.sh LINKER_MAP FOLDER
set -euo pipefail
map=$1 folder=$2

# The linker cannot tell us of these.
headers=(CLI/CLI.hpp fmt/format.h protozero/pbf_message.hpp rapidjson/writer.h toml++/toml.h boost/version.hpp)

mkdir -p "$folder"
{
	sed -n 's|^LOAD \(/.*\.a\)$|\1|p' "$map"
	printf '/usr/include/%s\n' "${headers[@]}"
} | xargs realpath | sort -u | while read -r file; do
	# A package may know its file by the path from before /lib moved into /usr.
	if ! owner=$(dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}" 2>/dev/null); then
		echo "No package owns $file, so its licence is not known. Build the package on Debian or Ubuntu." >&2
		exit 1
	fi
	package=${owner%%:*}
	source=$(dpkg-query --show --showformat '${source:Package} ${source:Version}\n' "${owner%%: *}")
	cp "/usr/share/doc/$package/copyright" "$folder/${source% *}.txt"
	echo "$source"
done | sort -u >"$folder/VERSIONS"

# Those files refer to the long licences instead of quoting them.
grep -ohE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$folder"/*.txt | sort -u | while read -r common; do
	if [[ -f $common ]]; then cp "$common" "$folder/"; fi
done
cat >"$folder/README" <<'TEXT'
longpole is linked with the libraries in VERSIONS; `apt-get source NAME=VERSION` gives the source of each.
The C library is under the LGPL. To use another version of it, build longpole from its source with `make package`.
TEXT
