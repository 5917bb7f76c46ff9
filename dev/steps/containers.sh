# shellcheck shell=bash disable=SC2034
# For dev/setup: the cluster, the container engines, and the files of the images. Most are Debian's.

declare -A NEEDS INPUTS

NEEDS[cluster]="jq openssl kubernetes runtime monitoring"
NEEDS[runtime]="procps iproute containers crun"

install_kubernetes() {
  conda kubernetes-{server,node,client}=1.34.3 kubernetes-helm=4.2.0 coredns=1.8.4
  expose env/bin/{kube-apiserver,kube-controller-manager,kube-scheduler,kube-proxy,kubelet} \
    env/bin/{kubectl,helm,coredns}
}

# A sweep starts dozens of containers, and crun takes a fraction of runc's time for each.
install_crun() {
  conda crun=1.27
  expose env/bin/crun
}

install_containers() {
  local libraries=$PWD/root/usr/lib/x86_64-linux-gnu program
  with_missing_dependencies containerd runc containernetworking-plugins iptables
  debian_unpack "$PWD" etcd-server
  expose root/usr/bin/{containerd,containerd-shim-runc-v2,ctr,etcd} root/usr/sbin/runc
  for program in ip{,6}tables{,-save,-restore}; do
    cat >"$BIN/$program" <<END
#!/bin/sh
export LD_LIBRARY_PATH="$libraries" XTABLES_LIBDIR="$libraries/xtables"
exec "$PWD/root/usr/sbin/xtables-nft-multi" $program "\$@"
END
    chmod +x "$BIN/$program"
  done
}

# It starts itself again with an empty environment, so its libraries' place goes in the binary.
install_buildah() {
  with_missing_dependencies buildah patchelf
  root/usr/bin/patchelf --force-rpath --set-rpath "$PWD/root/usr/lib/x86_64-linux-gnu:$PWD/root/lib/x86_64-linux-gnu" \
    root/usr/bin/buildah
  expose root/usr/bin/buildah
}

install_monitoring() {
  debian_unpack "$PWD" prometheus prometheus-alertmanager
  expose root/usr/bin/{prometheus,promtool,amtool}
  ln -sfr root/usr/bin/prometheus-alertmanager "$BIN/alertmanager"
}

has_openssl() { at_least 3 openssl version; }
install_openssl() {
  conda openssl=3.6.5
  launcher "$BIN/openssl" <<<"exec '$PWD/env/bin/openssl' \"\$@\""
}

has_iproute() { ip -Version; }
install_iproute() {
  with_missing_dependencies iproute2 patchelf
  own_libraries root/bin/ip
  expose root/bin/ip
}

# The engines' programs stay off the common PATH, where they would hide those of `make images`.
NEEDS[docker]=runtime
install_docker() { debian_unpack "$PWD" docker.io; }

NEEDS[podman]=docker
install_podman() {
  with_missing_dependencies podman patchelf
  debian_unpack "$PWD" conmon
  own_libraries root/usr/bin/{podman,conmon}
}

# The files of the layer that all images share.
install_base() {
  local packages
  packages=$(debian_needs /dev/null base-files bash dash coreutils findutils grep sed mawk hostname \
    libc-bin libstdc++6 libssl3 zlib1g netbase tzdata)
  # shellcheck disable=SC2086 # one package a word
  debian_unpack "$PWD" $packages
  rm -rf root/usr/lib/x86_64-linux-gnu/gconv root/usr/share/zoneinfo/right root/usr/bin/dpkg*
}

# on_base PACKAGE...: what an image needs beyond the shared layer, less install-time helpers.
on_base() {
  local packages unused='adduser|passwd|ucf|openssl|ssl-cert|locales|(lib)?perl.*'
  unused+='|lib(llvm|z3|json|pam-modules|semanage|sepol).*|postgresql(-client)?-common'
  packages=$(debian_needs "$TOOLS/base/status" "$@")
  # shellcheck disable=SC2046 # one package a word
  debian_unpack "$PWD" $(grep -vxE "$unused" <<<"$packages")
}

NEEDS[postgres]=base
install_postgres() {
  on_base postgresql-15 libnss-wrapper
  rm -rf root/usr/lib/postgresql/15/lib/{bitcode,llvmjit*}
}

NEEDS[redis]=base
install_redis() { on_base redis-server; }

NEEDS[python]=base
install_python() { on_base python3; }
