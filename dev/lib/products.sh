# shellcheck shell=bash
# For dev/images: Collider and the reference consumers, each from its real Dockerfile. With no
# registry to pull from, the `build` stage is compiled on the machine and the runtime image is local.

# with_build_stage RUNTIME FOLDER [OPTION...]: the current folder takes the place of the stage.
with_build_stage() {
  dockerfile "$2" --build-context "build=$PWD" --build-arg "RUNTIME_IMAGE=dev.test/$1:dev" "${@:3}"
}

compiled() {
  local binary
  for binary in "${@/#/$BINARIES/}"; do
    [[ -x $binary ]] || die "$binary is missing: run 'make build'"
    stat --format='%n %s %y' "$binary"
  done
}

# Symbols are half of a binary, and the image is copied several times on its way to the cluster.
stage_binaries() {
  local binary
  mkdir out
  for binary; do strip -o "out/$binary" "$BINARIES/$binary"; done
}

inputs_collider() {
  built_on base
  compiled collider-{operator,runner}
  sources Dockerfile
}
build_collider() {
  stage_binaries collider-{operator,runner}
  with_build_stage base .
}

inputs_consumer_rust() {
  built_on base
  compiled reference-consumer
  sources consumers/rust/Dockerfile
}
build_consumer_rust() {
  stage_binaries reference-consumer
  with_build_stage base . --file "$REPO/consumers/rust/Dockerfile"
}

# from_setup RUNTIME: dev/setup has compiled this consumer, for local runs too.
from_setup() {
  cp -al "$TOOLS/$NAME/out" .
  with_build_stage "$1" "consumers/${NAME#consumer-}"
}

inputs_consumer_pika() {
  built_on python
  installed consumer-pika
}
build_consumer_pika() { from_setup python; }

inputs_consumer_boto3() {
  built_on python
  installed consumer-boto3
}
build_consumer_boto3() { from_setup python; }

inputs_consumer_celery() {
  built_on python
  installed consumer-celery
}
build_consumer_celery() { from_setup python; }

inputs_consumer_go() {
  built_on base
  installed consumer-go
}
build_consumer_go() { from_setup base; }

inputs_consumer_node() {
  built_on node
  installed consumer-node
}
build_consumer_node() { from_setup node; }

inputs_consumer_spring() {
  built_on java
  installed consumer-spring
}
build_consumer_spring() { from_setup java; }

inputs_example_payments() {
  built_on node
  installed examples
}
build_example_payments() {
  cp -al "$TOOLS/examples/out" .
  with_build_stage node examples/payments
}

inputs_dialers() {
  local runtime
  for runtime in python node java; do built_on "$runtime"; done
  installed dialers
  compiled reference-consumer
  sources dev/stand-ins/dialers
}
build_dialers() {
  local command
  stage_binaries reference-consumer
  cp "$TOOLS"/dialers/out/* out/
  for command in "python /usr/local/bin/dial.py" "node /usr/local/bin/dial.mjs" "java -cp /usr/local/bin Dial"; do
    printf '#!/bin/sh\nexec %s "$@"\n' "$command" | install /dev/stdin "out/dial-${command%% *}"
  done
  stand_in "$PWD/out"
}
