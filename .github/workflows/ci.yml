name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # As root, since some tests change user and mount a small disk. The runner has conda.
      - name: Run the checks for every change
        run: |
          sudo git config --global --add safe.directory '*'
          sudo env "PATH=$PATH:$CONDA/bin" .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: brew install bash coreutils
      - run: scripts/demo
      - run: scripts/test tests/e2e/test_containment.py tests/e2e/test_protocol.py
