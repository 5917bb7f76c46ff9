# shellcheck shell=bash
# Paths and helpers that every script in dev/ shares.

set -euo pipefail
shopt -s inherit_errexit

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
COLLIDER_CACHE=$(realpath -m "${COLLIDER_CACHE:-$HOME/.cache/collider}")
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-$COLLIDER_CACHE/target}")
# The programs that go into images and onto the node's PATH. dev/bench sets this to the optimized ones.
BINARIES=${COLLIDER_BINARIES:-$CARGO_TARGET_DIR/debug}
# shellcheck disable=SC2034 # the scripts read these
TOOLS=$COLLIDER_CACHE/tools LOCAL_BIN=$COLLIDER_CACHE/local CALLERS_PATH=$PATH
BIN=$COLLIDER_CACHE/bin
PATH=$BIN:$PATH
export REPO COLLIDER_CACHE CARGO_TARGET_DIR BINARIES PATH

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the calling script's opening comment.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

require_root() {
  ((EUID == 0)) || die "containers need root: run this with sudo, or in a virtual machine"
}

require_micromamba() {
  command -v micromamba >/dev/null ||
    die "micromamba is missing: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
}

# lock NAME: waits for the lock, and holds it on descriptor 9 until the shell exits.
lock() {
  mkdir -p "$COLLIDER_CACHE/locks"
  exec 9>"$COLLIDER_CACHE/locks/$1"
  flock 9
}

# await SECONDS COMMAND...: polls until the command succeeds, or fails at the deadline.
await() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

# digest PATH...: one hash of the standard input and of the files under the paths,
# which are relative to the repository.
digest() {
  {
    cat
    if (($#)); then
      cd "$REPO" || exit
      find "$@" -name node_modules -prune -o -name __pycache__ -prune -o -type f -print0 |
        LC_ALL=C sort -z | xargs -0r sha256sum
    fi
  } | sha256sum | cut -d' ' -f1
}

# logged LABEL COMMAND...: one line of progress, and the command's output only if it fails.
# Not for use in a condition, where the shell would ignore errors inside the command.
logged() {
  local label=$1 log=$COLLIDER_CACHE/logs/${1// /-}.log began=$SECONDS status
  shift
  mkdir -p "${log%/*}"
  printf '%-32s' "$label"
  set +e
  (
    set -e
    "$@"
  ) &>"$log" </dev/null
  status=$?
  set -e
  if ((status)); then
    echo failed
    tail -n 30 "$log" >&2
    die "$label failed; the whole log is $log"
  fi
  echo "done in $((SECONDS - began)) s"
}

# Keeps a script that changes a cluster away from whichever one the user's kubectl points at.
require_development_cluster() {
  [[ ${KUBECONFIG:-} == "$COLLIDER_CACHE/cluster/kubeconfig" ]] || die "run this as: dev/cluster run $0"
}

# cargo_build OPTION...
cargo_build() {
  command -v "${CARGO:-cargo}" >/dev/null || die "cargo is missing: install Rust 1.95 or later (https://rustup.rs)"
  command -v cc >/dev/null || die "cc is missing: install a C compiler, such as Debian's build-essential"
  (cd "$REPO" && "${CARGO:-cargo}" build "$@")
}

# build_programs NAME...: there are no examples, but asking for them makes cargo resolve the features
# that the tests need, as `make build` does. No dependency is then compiled twice.
build_programs() { cargo_build --workspace --examples "${@/#/--bin=}"; }
