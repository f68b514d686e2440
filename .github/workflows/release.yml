# docs/releasing.md lists what the repository has to be given first.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  # What is published is what .ci/release has built and tested.
  check:
    strategy:
      matrix:
        script: [.ci/run, .ci/release]
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        run: grep -F "aws-mcp VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: |
          sudo git config --global --add safe.directory '*'
          sudo env "PATH=$PATH:$CONDA/bin" "GITHUB_REPOSITORY=$GITHUB_REPOSITORY" \
            ${{ matrix.script }}
      - if: matrix.script == '.ci/release'
        uses: actions/upload-artifact@v4
        with: {name: dist, path: dist, if-no-files-found: error}

  # Nothing is published unless each binary runs a sealed script over TLS on its kind of machine.
  try:
    needs: check
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: linux-x86_64}
          - {runner: ubuntu-24.04-arm, target: linux-aarch64}
          - {runner: macos-15-intel, target: macos-x86_64}
          - {runner: macos-15, target: macos-arm64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - run: |
          mkdir ~/release
          tar -xf dist/*-${{ matrix.target }}.tar.gz -C ~/release --strip-components=1
          scripts/try-binary ~/release/aws-mcp

  github:
    needs: try
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist}
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  pypi:
    needs: try
    runs-on: ubuntu-24.04
    permissions: {id-token: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist}
      - uses: astral-sh/setup-uv@v6
      - run: uv publish --trusted-publishing always ./*.whl

  npm:
    needs: try
    runs-on: ubuntu-24.04
    permissions: {id-token: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist}
      - uses: actions/setup-node@v4
        with: {node-version: 24}
      - name: Publish the binaries, and then the package that depends on them
        run: |
          for tarball in ./aws-mcp-native-{darwin,linux}-*.tgz ./aws-mcp-native-[0-9]*.tgz; do
            name=$(tar -xOf "$tarball" package/package.json | jq -r .name)
            [ "$(npm view "$name@${GITHUB_REF_NAME#v}" name)" = "$name" ] ||
              npm publish --access public "$tarball"
          done

  homebrew:
    needs: github
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ github.repository_owner }}/homebrew-tap
          token: ${{ secrets.TAP_TOKEN }}
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - run: |
          install -D -m 644 -t Formula dist/aws-mcp-native.rb
          git add Formula
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          git commit -m "aws-mcp-native $GITHUB_REF_NAME"
          git push

  # It fetches each package that server.json names, to see that they are ours.
  mcp-registry:
    needs: [github, pypi, npm]
    runs-on: macos-15
    permissions: {id-token: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist}
      - run: |
          brew install mcp-publisher
          mcp-publisher login github-oidc
          mcp-publisher publish

  image:
    needs: try
    runs-on: ubuntu-24.04
    permissions: {contents: read, packages: write}
    env:
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Try it on this processor
        run: |
          docker buildx build --load --tag aws-mcp .
          docker run --rm aws-mcp run 'aws --version'
      - name: Publish it for both
        env:
          TOKEN: ${{ secrets.IMAGE_TOKEN || github.token }}
          LOGIN: ${{ vars.IMAGE_LOGIN || github.actor }}
        run: |
          : "${IMAGE:?set this variable of the repository to REGISTRY/OWNER/aws-mcp}"
          echo "$TOKEN" | docker login "${IMAGE%%/*}" --username "$LOGIN" --password-stdin
          docker buildx build --push --platform linux/amd64,linux/arm64 \
            --tag "$IMAGE:${GITHUB_REF_NAME#v}" --tag "$IMAGE:latest" .
