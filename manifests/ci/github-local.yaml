# Tests each pull request's image on the runner's own Docker. Copy it into .github/workflows, and
# set the repository's variables COLLIDER_GIT and COLLIDER_COMMIT, as docs/reference/ci.md describes.
name: Collider

on:
  pull_request:
  # This also fills the cache that every pull request may read.
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  collider:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      IMAGE: consumer:${{ github.sha }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}

      - id: plugin
        uses: actions/cache/restore@v5
        with:
          path: ~/.cargo/bin/collider
          key: collider-${{ runner.arch }}-${{ vars.COLLIDER_COMMIT }}
      - name: Build Collider
        if: steps.plugin.outputs.cache-hit != 'true'
        env:
          COLLIDER_GIT: ${{ vars.COLLIDER_GIT }}
          COLLIDER_COMMIT: ${{ vars.COLLIDER_COMMIT }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "${COLLIDER_GIT:?}" --rev "${COLLIDER_COMMIT:?}" --bin collider kubectl-collider
      # Now, since a job that finds a violation fails, and would save nothing at its end.
      - if: steps.plugin.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ~/.cargo/bin/collider
          key: ${{ steps.plugin.outputs.cache-primary-key }}

      - run: docker build --tag "$IMAGE" .
      - run: collider run --local -f payments.yaml --image "$IMAGE" --junit collider.xml --html collider.html

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: collider
          path: |
            collider.xml
            collider.html
