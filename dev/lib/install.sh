# shellcheck shell=bash
# Ways to install, for the steps in dev/steps. Each works in the current folder.

# shellcheck disable=SC2034 # the steps read it
MAVEN_DEPENDENCY=org.apache.maven.plugins:maven-dependency-plugin:3.8.1
JAVA=$TOOLS/java/jre/bin/java
# A sandbox's JVM lives for seconds, so the optimizing compiler would never pay for itself.
SHORT_LIVED="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

expose() { ln -sfr -t "$BIN" "$@"; }

# launcher FILE: the standard input, as a shell script.
launcher() {
  { echo '#!/bin/sh' && cat; } >"$1.new"
  chmod +x "$1.new"
  mv "$1.new" "$1"
}

conda() {
  local prefix=$PWD/env
  require_micromamba
  micromamba create --yes --quiet --root-prefix "$COLLIDER_CACHE/mamba" --prefix "$prefix" \
    --override-channels --channel conda-forge "$@"
}

# with_missing_dependencies PACKAGE...: for programs that run on this machine.
with_missing_dependencies() {
  local packages
  packages=$(debian_needs /var/lib/dpkg/status "$@")
  # shellcheck disable=SC2086 # one package a word
  debian_unpack "$PWD" $packages
}

# own_libraries PROGRAM...: has them look in root/, where patchelf must be too, whatever their environment.
own_libraries() {
  root/usr/bin/patchelf --force-rpath --set-rpath "$PWD/root/usr/lib/x86_64-linux-gnu:$PWD/root/lib/x86_64-linux-gnu" "$@"
}

go_install() { GOBIN=$PWD CGO_ENABLED=0 go install -trimpath -ldflags="-s -w ${2:-}" "$1"; }

# archive_classes CLASSPATH JAVA_ARGUMENT...: the classes that one run loads go into classes.jsa,
# which spares later starts that work.
archive_classes() {
  # shellcheck disable=SC2086 # several options
  "$JAVA" $SHORT_LIVED -XX:DumpLoadedClassList=classes.list "${@:2}"
  "$JAVA" -Xshare:dump -XX:SharedClassListFile=classes.list -XX:SharedArchiveFile=classes.jsa -cp "$1"
}
