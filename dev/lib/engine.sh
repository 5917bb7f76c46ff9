# shellcheck shell=bash
# The first process of a container engine's namespaces: prepares them, then runs the engine.

# shellcheck source=dev/lib/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=dev/lib/inside.sh
source "$REPO/dev/lib/inside.sh"

# Both engines read and write fixed paths, and the machine may have an engine of its own.
hide_machines_engine() {
  local folder
  mkdir -p /run/etc/{upper,work}
  mount -t overlay -o lowerdir=/etc,upperdir=/run/etc/upper,workdir=/run/etc/work none /etc
  rm -rf /etc/{docker,containers,cni}
  for folder in /var/lib/{cni,containers} /opt/containerd; do
    mount --mkdir -t tmpfs none "$folder"
  done
}

run_docker() {
  PATH=$TOOLS/docker/root/usr/sbin:$TOOLS/docker/root/usr/bin:$PATH
  daemon dockerd --host "$DOCKER_HOST" --data-root "$STATE/data" --oom-score-adjust "$(</proc/self/oom_score_adj)" \
    --cgroup-parent /collider-docker --exec-opt native.cgroupdriver=cgroupfs \
    --add-runtime "crun=$BIN/crun" --default-runtime crun
}

run_podman() {
  local root=$TOOLS/podman/root files processes
  files=$(ulimit -Hn) processes=$(ulimit -Hu | sed s/unlimited/-1/)
  PATH=$root/usr/bin:$PATH
  mkdir -p /etc/containers /run/podman
  echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/etc/containers/policy.json
  cat >/etc/containers/storage.conf <<END
[storage]
driver = "overlay"
graphroot = "$STATE/data"
runroot = "/run/containers/storage"
END
  cat >/etc/containers/containers.conf <<END
[containers]
log_driver = "k8s-file"
# Its own defaults are higher, and raising a limit takes a capability that root may lack.
default_ulimits = ["nofile=$files:$files", "nproc=$processes:$processes"]

[network]
network_backend = "cni"
cni_plugin_dirs = ["$TOOLS/containers/root/usr/lib/cni"]

[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
conmon_path = ["$root/usr/bin/conmon"]
conmon_env_vars = ["PATH=$PATH"]
runtime = "crun"
runtimes = { crun = ["$BIN/crun"] }
END
  daemon podman system service --time 0 "$DOCKER_HOST"
}

mount_system
hide_machines_engine
name_host engine
mount --make-rshared /
ip link set lo up
if [[ $STATE == */podman ]]; then run_podman; else run_docker; fi
wait -n || true
die "the engine exited; see $STATE/logs"
