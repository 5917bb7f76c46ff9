# shellcheck shell=bash
# Linux namespaces with no route out, for dev/cluster and dev/engine. The script that sources this
# sets STATE, their folder, and CGROUP, the control group under which their containers go.

# The start time tells the node from a later process that was given the same id.
identity() { echo "$1 $(cut -d' ' -f22 "/proc/$1/stat" 2>/dev/null) $(</proc/sys/kernel/random/boot_id)"; }

node_pid() {
  local recorded
  recorded=$(cat "$STATE/node.pid" 2>/dev/null) || return 1
  [[ $recorded == "$(identity "${recorded%% *}")" && -e /proc/${recorded%% *}/ns/mnt ]] || return 1
  echo "${recorded%% *}"
}

# inside PID COMMAND...: replaces this shell.
inside() { exec nsenter --target "$1" --mount --net --pid --uts --wdns="$PWD" -- "${@:2}"; }

ready_or_stopped() { ! node_pid || ready; }

# start SCRIPT: makes it the first process, and waits until the caller's function `ready` succeeds.
start() {
  local parent
  mkdir -p "$STATE/logs"
  chmod 700 "$STATE"
  (
    if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
      # Under cgroup v2 only a group without other processes can hand controllers to containers.
      mkdir "/sys/fs/cgroup/collider-$BASHPID"
      echo "$BASHPID" >"/sys/fs/cgroup/collider-$BASHPID/cgroup.procs"
    fi
    exec setsid unshare --mount --net --pid --uts --ipc --cgroup --fork --kill-child --mount-proc \
      bash "$1" "$STATE"
  ) &>"$STATE/logs/node.log" </dev/null 9>&- &
  parent=$!
  await 10 pgrep --parent "$parent" || { cat "$STATE/logs/node.log" && return 1; }
  identity "$(pgrep --parent "$parent")" >"$STATE/node.pid"
  await 180 ready_or_stopped || true
  ready || { tail -n 3 "$STATE"/logs/*.log && return 1; }
}

# Containers' control groups outlive their processes. Only an empty one can be removed.
remove_cgroups() {
  local controllers path
  while IFS=: read -r _ controllers path; do
    if [[ $path == /collider-* ]]; then
      path=/sys/fs/cgroup/$(cut -d/ -f2 <<<"$path")
    else
      controllers=${controllers#name=}
      path=/sys/fs/cgroup/${controllers:-unified}$path/$CGROUP
    fi
    find "$path" -depth -type d -delete 2>/dev/null || true
  done <<<"$1"
}

down() {
  local pid cgroups
  if pid=$(node_pid); then
    cgroups=$(<"/proc/$pid/cgroup")
    # The end of a PID namespace's first process is the end of all the others.
    kill -KILL "$pid"
    await 60 test ! -e "/proc/$pid" || die "process $pid does not stop"
    remove_cgroups "$cgroups"
  fi
  rm -rf "$STATE"
}
