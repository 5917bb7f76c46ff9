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

# The wheels must suit the image's Python, whichever one the machine has.
build_python_consumer() {
  python3 -m pip install --quiet --no-compile --only-binary :all: --python-version 3.11 \
    --target out --requirement "$REPO/consumers/$1/requirements.txt"
  with_build_stage python "consumers/$1"
}

inputs_consumer_pika() {
  built_on python
  sources consumers/pika
}
build_consumer_pika() { build_python_consumer pika; }

inputs_consumer_celery() {
  built_on python
  sources consumers/celery
}
build_consumer_celery() { build_python_consumer celery; }

inputs_consumer_go() {
  built_on base
  sources consumers/go
}
build_consumer_go() {
  CGO_ENABLED=0 go build -C "$REPO/consumers/go" -trimpath -buildvcs=false -o "$PWD/out/payments" .
  with_build_stage base consumers/go
}

inputs_consumer_node() {
  built_on node
  sources consumers/node/{Dockerfile,package-lock.json,tsconfig.json,src}
}
build_consumer_node() {
  mkdir out
  cp -r "$REPO"/consumers/node/{*.json,src} out/
  npm --prefix out ci --ignore-scripts --prefer-offline
  npm --prefix out run build
  npm --prefix out prune --omit=dev
  with_build_stage node consumers/node
}

inputs_consumer_spring() {
  built_on java
  sources consumers/spring/{Dockerfile,pom.xml,src}
}
build_consumer_spring() {
  cp -r "$REPO"/consumers/spring/{pom.xml,src} .
  mvn --batch-mode --quiet package
  java -Djarmode=tools -jar target/payments.jar extract --destination out
  with_build_stage java consumers/spring
}
