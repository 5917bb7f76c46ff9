# shellcheck shell=bash disable=SC2034
# For dev/setup: what other steps and the scripts build with. Most stand aside for the machine's own.

declare -A NEEDS INPUTS

# at_least MINIMUM COMMAND...: whether the first version that the command prints is new enough.
at_least() {
  local printed
  # The number follows a word or a space, which those in Maven's colour codes do not.
  printed=$("${@:2}") && [[ " $printed" =~ [\ a-z-]([0-9]+(\.[0-9]+)*) ]] &&
    printf '%s\n' "$1" "${BASH_REMATCH[1]}" | sort --version-sort --check=quiet
}

has_go() { GOTOOLCHAIN=local at_least 1.26 go version; }
install_go() {
  conda go-nocgo=1.26.3
  expose env/bin/{go,gofmt}
}

has_jdk() { at_least 17 jlink --version && at_least 17 javac --version && at_least 17 java --version; }
install_jdk() {
  conda openjdk=17.0.18
  expose env/bin/{java,javac,jar,jlink}
}

NEEDS[maven]=jdk
has_maven() { at_least 3.6.3 mvn --batch-mode --version; }
install_maven() {
  # Its dependency is a second JDK.
  conda --no-deps maven=3.9.16
  expose env/bin/mvn
}

# The Python consumers' wheels are for this version, which is their images' too.
install_cpython() { conda python=3.11.17 pip; }

has_python3() { at_least 3.11 python3 --version && python3 -c 'import ensurepip, pip'; }
install_python3() {
  conda python=3.11.17 pip
  expose env/bin/python3
}

install_node() {
  conda nodejs=22.22.3
  expose env/bin/{node,npm}
}

# A Java runtime for Kafka and the Spring consumer, here and in their images.
NEEDS[java]=jdk
install_java() {
  local modules=java.se,jdk.crypto.ec,jdk.httpserver,jdk.management,jdk.net,jdk.security.auth
  jlink --add-modules "$modules,jdk.unsupported,jdk.zipfs" --no-header-files --no-man-pages --output jre
}

has_jq() { at_least 1.6 jq --version; }
install_jq() {
  conda jq=1.8.2
  expose env/bin/jq
}

has_make() { at_least 4 make --version; }
install_make() {
  conda make=4.4.1
  expose env/bin/make
}

has_git() { git --version; }
install_git() {
  conda git=2.56.0
  expose env/bin/git
}

has_procps() { pgrep --version && type -P kill; }
install_procps() {
  conda procps-ng=4.0.6
  expose env/bin/{kill,pgrep,ps}
}
