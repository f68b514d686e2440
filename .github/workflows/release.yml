name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write

jobs:
  release:
    # The oldest supported runner, so that the package installs on newer systems too.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - name: Build the package
        run: |
          sudo apt-get update
          sudo apt-get install -y libevent-dev libjansson-dev libseccomp-dev \
            libsqlite3-dev libssl-dev
          cmake -S . -B build -DCMAKE_BUILD_TYPE=Release
          cmake --build build --parallel --target package
      - name: Build the image
        run: |
          docker build --tag "aws-mcp:$GITHUB_REF_NAME" .
          docker run --rm "aws-mcp:$GITHUB_REF_NAME" run 'aws --version'
          docker save "aws-mcp:$GITHUB_REF_NAME" | gzip > aws-mcp-image.tar.gz
      - name: Publish both
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --generate-notes build/*.deb aws-mcp-image.tar.gz
