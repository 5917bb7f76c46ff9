# Tests each pull request's image on a cluster that has the operator. Copy it into .github/workflows,
# and set the variables COLLIDER_GIT and COLLIDER_COMMIT and the secret COLLIDER_KUBECONFIG, as
# docs/reference/ci.md describes.
name: Collider

on:
  pull_request:
  # This also fills the cache that every pull request may read.
  push:
    branches: [main]

permissions:
  contents: read
  packages: write

# A newer commit cancels the run of an older one.
concurrency:
  group: collider-${{ github.ref }}
  cancel-in-progress: true

jobs:
  collider:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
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

      - name: Push the image
        env:
          TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_SHA
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker build --tag "$image" .
          docker push "$image"
          echo "IMAGE=$image" >>"$GITHUB_ENV"

      - name: Test it
        env:
          COLLIDER_KUBECONFIG: ${{ secrets.COLLIDER_KUBECONFIG }}
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
        # With exec, the signal that cancels the job reaches Collider, which then deletes its run.
        run: |
          echo "${COLLIDER_KUBECONFIG:?}" >"$KUBECONFIG"
          exec collider run -f payments.yaml --image "$IMAGE" --timeout 40m --junit collider.xml --html collider.html

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: collider
          path: |
            collider.xml
            collider.html
