# shellcheck shell=bash
# For the first process of the namespaces that dev/lib/namespaces.sh makes.

(($$ == 1)) || die "only 'dev/cluster up' or 'dev/engine up' may start this"
STATE=$1
cd "$STATE" || exit

mount_cgroups() {
  local root=/sys/fs/cgroup controllers controller
  if [[ $1 == v2 ]]; then
    mount -t cgroup2 none $root
    mkdir $root/daemons
    echo $$ >$root/daemons/cgroup.procs
    read -ra controllers <$root/cgroup.controllers
    echo "${controllers[@]/#/+}" >$root/cgroup.subtree_control
    return
  fi
  # Every hierarchy that this process is a member of, but the unified one: crun refuses a mixture.
  mount -t tmpfs none $root
  while IFS=: read -r _ controller _; do
    case $controller in
      '') ;;
      name=*) mount --mkdir -t cgroup -o "none,$controller" none "$root/${controller#name=}" ;;
      *) mount --mkdir -t cgroup -o "$controller" none "$root/$controller" ;;
    esac
  done </proc/self/cgroup
}

# What any container runtime needs, apart from the machine's own.
mount_system() {
  local version=v1
  [[ -e /sys/fs/cgroup/cgroup.controllers ]] && version=v2
  mount -t tmpfs none /run
  mount -t sysfs none /sys
  mount_cgroups $version
}

# name_host NAME: the machine's name server is out of reach, and each lookup would wait for it.
name_host() {
  local file
  echo "$1" >/proc/sys/kernel/hostname
  echo "127.0.0.1 localhost $1" >/run/hosts
  echo "nameserver 127.0.0.1" >/run/resolv.conf
  for file in hosts resolv.conf; do
    [[ ! -e /etc/$file ]] || mount --bind "/run/$file" "/etc/$file"
  done
}

daemon() { "$@" &>"logs/$1.log" & }
