# Tests each merge request's consumer as a command, inside the job. Copy it into .gitlab-ci.yml, and
# set the project's variables COLLIDER_GIT and COLLIDER_COMMIT, as docs/reference/ci.md describes.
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

collider:
  stage: test
  needs: [build-collider]
  # The image, the broker and the lines that install and start the consumer are yours to change.
  image: python:3.13-trixie
  before_script:
    - apt-get update
    - DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql rabbitmq-server
    - pip install --requirement requirements.txt
  script:
    - .collider/bin/collider run --local -f payments.yaml --junit collider.xml --html collider.html -- python consumer.py
  artifacts:
    when: always
    paths: [collider.html]
    reports:
      junit: collider.xml
