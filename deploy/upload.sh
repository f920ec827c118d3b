#!/bin/sh
# A program for on_snapshot. It sends each file by HTTP PUT to UPLOAD_URL/HOST/NAME, so that replicas stay apart.
# Credentials go in the curl config file that UPLOAD_CONFIG names, and so stay out of the process list:
#
#   header = "Authorization: Bearer TOKEN"
set -eu
: "${UPLOAD_URL:?set it to the address of a folder or a bucket, without credentials}"
for file in "$@"; do
	# curl takes a redirect for success, though nothing was stored.
	status=$(curl --silent --show-error --retry 2 --config "${UPLOAD_CONFIG:-/dev/null}" --globoff --output /dev/null \
		--write-out '%{http_code}' --upload-file "$file" "${UPLOAD_URL%/}/$(uname -n)/")
	case $status in
	2??) ;;
	*)
		echo "upload: the server answered $status for $file. Check UPLOAD_URL and UPLOAD_CONFIG." >&2
		exit 1
		;;
	esac
done
