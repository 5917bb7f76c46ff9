# Tests each merge request's image on a cluster that has the operator. Copy it into .gitlab-ci.yml,
# and set the project's variables COLLIDER_GIT, COLLIDER_COMMIT and COLLIDER_KUBECONFIG, as
# docs/reference/ci.md describes.
variables:
  IMAGE: $CI_REGISTRY_IMAGE:$CI_COMMIT_SHA

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

build-collider:
  stage: build
  image: rust:1.95-bookworm
  cache:
    key: collider-$COLLIDER_COMMIT
    paths: [.collider]
  # Cargo builds nothing if the cache has this commit installed.
  script:
    - cargo install --locked --git "${COLLIDER_GIT:?}" --rev "${COLLIDER_COMMIT:?}" --root .collider --bin collider kubectl-collider
  artifacts:
    paths: [.collider/bin]
    expire_in: 1 day

build-image:
  stage: build
  image: docker:28-cli
  services: [docker:28-dind]
  variables:
    DOCKER_TLS_CERTDIR: /certs
  script:
    - printenv CI_REGISTRY_PASSWORD | docker login "$CI_REGISTRY" --username "$CI_REGISTRY_USER" --password-stdin
    - docker build --tag "$IMAGE" .
    - docker push "$IMAGE"

collider:
  stage: test
  needs: [build-collider, build-image]
  # It has the public certificate authorities, which a kubeconfig may rely on.
  image: buildpack-deps:trixie-curl
  interruptible: true
  script:
    - export KUBECONFIG="${COLLIDER_KUBECONFIG:?}"
    - .collider/bin/collider run -f payments.yaml --image "$IMAGE" --timeout 40m --junit collider.xml --html collider.html
  artifacts:
    when: always
    paths: [collider.html]
    reports:
      junit: collider.xml
