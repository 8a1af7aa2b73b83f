name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      nightly:
        description: Run the slow checks in full
        type: boolean
        default: false

permissions:
  contents: read

env:
  HEADCOUNT_NIGHTLY: ${{ inputs.nightly && '1' || '' }}
  # The public templates belong to other projects, and are not in this repository.
  HEADCOUNT_SKIP_PUBLIC_TEMPLATES: "1"

jobs:
  check:
    name: ${{ matrix.check }}
    runs-on: ubuntu-latest
    timeout-minutes: ${{ inputs.nightly && 90 || 30 }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {check: lint, tools: linters}
          - {check: cdk, tools: cdk}
          - {check: coverage, tools: linters python emulators cdk}
          - {check: race, tools: "${{ inputs.nightly && 'linters python emulators cdk' || '' }}"}
          - {check: release, tools: linters python}
          - {check: vulnerabilities, tools: ""}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the release's tests install from a clone
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/install ${{ matrix.tools }}
      - run: .ci/check ${{ matrix.check }}
      - if: matrix.check == 'coverage'
        run: awk '{print "The tests run " $NF " of the statements in pkg."}' build/coverage.txt >>"$GITHUB_STEP_SUMMARY"
