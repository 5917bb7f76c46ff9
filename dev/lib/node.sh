# shellcheck shell=bash
# The first process of the cluster's namespaces: prepares the node, then runs its daemons.
# The cluster ends when any of them does, so it is never half alive.

# shellcheck source=dev/lib/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=dev/lib/inside.sh
source "$REPO/dev/lib/inside.sh"

NODE_IP=10.244.0.1
export KUBECONFIG=$STATE/kubeconfig KUBECACHEDIR=$STATE/kubectl

prepare_mounts() {
  local folder setting
  mount_system
  # In memory, which also spares the brokers and databases in emptyDir volumes every fsync.
  for folder in /var/lib/{kubelet,cni} /var/log/{pods,containers}; do
    mount --mkdir -t tmpfs none "$folder"
  done
  # These belong to the whole machine, and the kubelet sets them. It gets decoys.
  for setting in /proc/sys/{vm/{overcommit_memory,panic_on_oom},kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}}; do
    [[ -e $setting ]] || continue
    cat "$setting" >"/run/${setting##*/}"
    mount --bind "/run/${setting##*/}" "$setting"
  done
  name_host node
  mount --make-rshared /
}

prepare_network() {
  # Without an address of its own the bridge would borrow a pod's, and change it as pods come and go.
  # Service addresses need some route before iptables rewrites them. This one ends at the bridge.
  ip -batch - <<END
link set lo up
link add pods address 02:00:0a:f4:00:01 up type bridge
address add $NODE_IP/24 dev pods
route add default dev pods
END
  echo 1 >/proc/sys/net/ipv4/ip_forward
  [[ -e /proc/sys/net/bridge ]] || die "Services need a kernel module: run 'modprobe br_netfilter'"
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
}

# certificate NAME SUBJECT [OPTION...]
certificate() {
  openssl req -x509 -days 365 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
    -keyout "$1.key" -out "$1.crt" -subj "$2" "${@:3}"
}

write_configuration() {
  local signed=(-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE) file text
  certificate ca /CN=collider-dev
  certificate tokens /CN=service-accounts
  certificate admin /O=system:masters/CN=admin "${signed[@]}"
  certificate server /CN=node "${signed[@]}" \
    -addext "subjectAltName=IP:$NODE_IP,IP:10.96.0.1,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.cluster.local"
  for file in "$REPO"/dev/node/*; do
    text=$(<"$file")
    text=${text//@STATE@/"$STATE"}
    echo "${text//@CACHE@/"$COLLIDER_CACHE"}" >"${file##*/}"
  done
  mkdir cni
  mv pods.conflist cni/
}

# Tests kill the API server to see what survives that, so after SIGKILL it starts again.
revived() {
  while true; do
    "$@" &
    echo $! >"$1.pid"
    wait $! || (($? == 137)) || return
  done &>"logs/$1.log" &
}

run_daemons() {
  # Tests create pods and delete namespaces far faster than the default client limits allow.
  local client=(--kubeconfig=kubeconfig --kube-api-qps=500 --kube-api-burst=1000)
  local alone=(--leader-elect=false --secure-port=0)
  daemon containerd --config containerd.toml
  daemon etcd --data-dir=/run/etcd --heartbeat-interval=500 --election-timeout=2500
  # Memory is easier to spare than the processor time that collecting garbage takes.
  export GOGC=300
  revived kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=$NODE_IP \
    --tls-cert-file=server.crt --tls-private-key-file=server.key --client-ca-file=ca.crt \
    --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/16 \
    --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file=tokens.crt --service-account-signing-key-file=tokens.key \
    --kubelet-client-certificate=admin.crt --kubelet-client-key=admin.key \
    --kubelet-certificate-authority=ca.crt --kubelet-preferred-address-types=InternalIP \
    --audit-policy-file=audit.yaml --audit-log-path=logs/audit.log --audit-log-maxbackup=1 \
    --enable-priority-and-fairness=false --profiling=false
  await 120 kubectl get --raw=/readyz || die "the API server did not become ready"
  # With one node there is nowhere to evict to, so a starved kubelet must not cost it its pods.
  daemon kube-controller-manager "${client[@]}" "${alone[@]}" --root-ca-file=ca.crt \
    --service-account-private-key-file=tokens.key --node-monitor-grace-period=10m
  daemon kube-scheduler "${client[@]}" "${alone[@]}"
  daemon kubelet --kubeconfig=kubeconfig --config=kubelet.yaml --node-ip=$NODE_IP
  daemon kube-proxy "${client[@]}" --cluster-cidr=10.244.0.0/24 --conntrack-max-per-core=0 \
    --oom-score-adj=0 --iptables-localhost-nodeports=false
  daemon coredns -conf Corefile
  wait -n || true
  die "a daemon exited; see $STATE/logs"
}

prepare_mounts
prepare_network
write_configuration
run_daemons
