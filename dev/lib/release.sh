# shellcheck shell=bash
# Release 0.1, with which every later version stays compatible.

RELEASE=9040b36240d230dc8918104a1976a649428c99b3
OLD=$COLLIDER_CACHE/old-release

# Puts its source in $OLD/source.
unpack_release() {
  [[ -d $OLD/source ]] && return
  git -C "$REPO" cat-file -e "$RELEASE^{commit}" 2>/dev/null ||
    die "this checkout lacks release 0.1, commit $RELEASE: run 'git fetch --unshallow'"
  mkdir -p "$OLD/source.new"
  git -C "$REPO" archive "$RELEASE" | tar -x -C "$OLD/source.new"
  mv "$OLD"/source{.new,}
}
