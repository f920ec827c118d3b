#!/usr/bin/env bash
# Runs a throwaway PostgreSQL on 127.0.0.1:PORT for a test. Prints "ready" once it accepts
# connections, and removes it when standard input closes, as it does if the test dies.
# The user and the database are both "postgres", with no password.
set -euo pipefail

port=${1:?usage: $0 PORT}
initdb=$(find /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -n 1) || initdb=$(command -v initdb) || {
	echo "PostgreSQL is not installed; make test-deps installs it" >&2
	exit 1
}
programs=$(dirname "$initdb")

# Not under TMPDIR, which another user may be unable to enter.
folder=$(mktemp -d /tmp/longpole-postgres.XXXXXX)
as_owner=()
if ((EUID == 0)); then
	# PostgreSQL refuses to run as root.
	chown nobody "$folder"
	as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi
cd "$folder"

control() { "${as_owner[@]}" "$programs/pg_ctl" --pgdata data --silent --wait "$@"; }
remove() {
	if [[ -f data/postmaster.pid ]]; then control stop --mode immediate || true; fi
	rm -rf "$folder"
}
trap remove EXIT

"${as_owner[@]}" "$initdb" --pgdata data --username postgres --auth trust --encoding UTF8 --no-locale --no-sync >/dev/null
cat >>data/postgresql.conf <<SETTINGS
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
max_connections = 200
shared_buffers = 32MB
# The disk and background work would plant causes of their own.
fsync = off
synchronous_commit = off
autovacuum = off
jit = off
SETTINGS
control start --log log </dev/null || {
	cat log >&2
	exit 1
}

echo ready
cat >/dev/null
