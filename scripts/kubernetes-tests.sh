#!/usr/bin/env bash
# Gives the manifests in deploy/kubernetes, and the `kubectl debug` commands in docs/install.md, to a real API server,
# which it runs on loopback and then removes. There is no node, so nothing is pulled or started.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$(dirname "$(scripts/toolchain.sh kubernetes)"):$PATH
port=${LONGPOLE_KUBERNETES_PORT:-26443} # etcd takes the two after it.
scratch=$(mktemp -d)
servers=()
clean_up() {
	if ((${#servers[@]} > 0)); then kill -KILL "${servers[@]}" || true; fi
	wait
	rm -rf "$scratch"
}
trap 'clean_up 2>/dev/null' EXIT

store=http://127.0.0.1:$((port + 1)) peer=http://127.0.0.1:$((port + 2))
etcd --data-dir "$scratch/etcd" --listen-client-urls "$store" --advertise-client-urls "$store" \
	--listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" &>"$scratch/etcd.log" &
servers+=($!)

token=$(openssl rand -hex 16)
echo "$token,admin,1,system:masters" >"$scratch/tokens.csv"
openssl genrsa -out "$scratch/accounts.key" 2048 2>/dev/null
# Neither server reports anywhere: tracing is off unless it is given a config. Without a reconciler, the API server
# may advertise loopback.
kube-apiserver --etcd-servers "$store" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
	--endpoint-reconciler-type none --cert-dir "$scratch" --token-auth-file "$scratch/tokens.csv" --anonymous-auth=false \
	--authorization-mode RBAC --profiling=false --service-cluster-ip-range 10.96.0.0/24 \
	--service-account-issuer https://localhost --service-account-key-file "$scratch/accounts.key" \
	--service-account-signing-key-file "$scratch/accounts.key" &>"$scratch/apiserver.log" &
servers+=($!)

ask() {
	command kubectl --kubeconfig /dev/null --cache-dir "$scratch/cache" --server "https://127.0.0.1:$port" \
		--certificate-authority "$scratch/apiserver.crt" --token "$token" --warnings-as-errors "$@"
}
until ask get --raw /readyz &>/dev/null; do
	if ((SECONDS > 300)) || (($(jobs -rp | wc -l) < 2)); then
		echo "FAIL: the API server did not start" >&2
		tail "$scratch"/*.log >&2
		exit 1
	fi
	sleep 1
done

for manifest in deploy/kubernetes/*.yaml; do
	namespace=$(basename "$manifest" .yaml)
	ask create namespace "$namespace" >/dev/null
	ask create serviceaccount default --namespace "$namespace" >/dev/null
	ask apply --namespace "$namespace" --validate=strict --filename "$manifest"
	# No controller makes the pods, and a pod is checked more closely than its template.
	spec=$(ask get deployment shop --namespace "$namespace" --output 'jsonpath={.spec.template.spec}')
	ask label namespace "$namespace" pod-security.kubernetes.io/enforce=baseline >/dev/null
	ask create --namespace "$namespace" --filename - <<<"{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"shop\"}, \"spec\": $spec}"
	if sed s/readOnlyRootFilesystem/readOnlyRoot/ "$manifest" | ask apply --namespace "$namespace" --validate=strict --filename - &>/dev/null; then
		echo "FAIL: the server takes a misspelt field, so it proves nothing" >&2
		exit 1
	fi
	echo "ok: $(kube-apiserver --version) accepts $manifest"
done

# The strictest level of Pod Security, and a pod that allows no root.
ask create namespace debug >/dev/null
ask label namespace debug pod-security.kubernetes.io/enforce=restricted >/dev/null
ask create serviceaccount default --namespace debug >/dev/null
ask create --namespace debug --filename - >/dev/null <<'POD'
apiVersion: v1
kind: Pod
metadata: { name: shop }
spec:
  securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
  containers:
    - { name: service, image: shop, securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } } }
POD

# With no node, there is nothing to attach to.
kubectl() {
	local arguments=("${@/#--attach/--attach=false}")
	ask --namespace debug "${arguments[@]}"
}
commands=$(sed -n '/^kubectl debug/,/[^\\]$/p' docs/install.md | sed 's/POD/shop/; s/CONTAINER/service/; s/IMAGE/longpole/')
(cd "$scratch" && eval "$commands" >/dev/null)
if [[ -s $scratch/incident.html ]]; then
	echo "FAIL: kubectl writes into the page: $(<"$scratch/incident.html")" >&2
	exit 1
fi

# tests/live/debug_container_test.go makes its containers like these.
restricted='"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]}'
seccomp='"seccompProfile":{"type":"RuntimeDefault"}'
diff - <(ask get pod shop --namespace debug --output \
	'jsonpath={range .spec.ephemeralContainers[*]}{.targetContainerName}{.tty}{.stdin} {.command[0:3]} {.securityContext}{"\n"}{end}' |
	sort) <<CONTAINERS
service /longpole latency 1 {$restricted,"runAsGroup":1654,"runAsNonRoot":true,"runAsUser":1654,$seccomp}
service /longpole latency localhost:6060 {$restricted,"runAsNonRoot":true,$seccomp}
service /longpole record localhost:6060 {$restricted,"runAsNonRoot":true,$seccomp}
service /longpole report localhost:6060 {$restricted,"runAsNonRoot":true,$seccomp}
CONTAINERS
if kubectl debug shop --image longpole --profile general &>/dev/null; then
	echo "FAIL: Pod Security lets SYS_PTRACE in, so it proves nothing" >&2
	exit 1
fi
echo "ok: kubectl makes the expected containers of the commands in docs/install.md"
