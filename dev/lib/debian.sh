# shellcheck shell=bash
# Unpacks Debian 12 packages into folders. Nothing is installed, so no server starts and the
# machine's own package state stays as it is.
#
# Debian's archive keeps only the newest build of a package, so the release is the pin: within it
# a package gets fixes but no new features.

private_apt() {
  apt-get -q -o "Dir::State::Lists=$COLLIDER_CACHE/apt/lists" -o "Dir::Cache=$COLLIDER_CACHE/apt" \
    -o APT::Sandbox::User=root -o Debug::NoLocking=true -o Acquire::Retries=3 \
    -o Acquire::Languages=none -o APT::Install-Recommends=false "$@"
}

refresh_package_lists() {
  if ! grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release || [[ $(uname -m) != x86_64 ]]; then
    die "this step unpacks packages of Debian 12 on x86-64: elsewhere, see Prerequisites in docs/internals/development.md"
  fi
  mkdir -p "$COLLIDER_CACHE"/apt/{lists,archives}/partial
  [[ -n $(find "$COLLIDER_CACHE/apt" -maxdepth 1 -name refreshed -mmin -60) ]] && return
  # An unrelated source of the machine's may be unreachable. If Debian's is, the download says so.
  if private_apt update; then touch "$COLLIDER_CACHE/apt/refreshed"; fi
}

# debian_needs STATUS PACKAGE...: the packages, and those of their dependencies that the dpkg
# status file does not list.
debian_needs() {
  local status=$1
  shift
  refresh_package_lists >&2
  private_apt -o "Dir::State::status=$status" --simulate install "$@" | awk '$1 == "Inst" { print $2 }'
  printf '%s\n' "$@"
}

# debian_unpack FOLDER PACKAGE...: exactly these packages. FOLDER/status lists them as dpkg would.
debian_unpack() (
  local folder=$1 deb
  shift
  refresh_package_lists
  mkdir -p "$folder/downloads"
  cd "$folder/downloads" || exit
  private_apt download "$@"
  for deb in *.deb; do
    printf 'Status: install ok installed\n%s\n\n' "$(dpkg-deb --field "$deb")" >>../status
  done
  mkdir -p ../root
  printf '%s\0' *.deb | xargs -0 -P "$(nproc)" -I{} dpkg-deb --extract {} ../root
  cd .. || exit
  rm -rf downloads root/usr/share/{doc,info,lintian,locale,man}
)
