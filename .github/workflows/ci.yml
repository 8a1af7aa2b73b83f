name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
        env:
          # The public templates belong to other projects, and are not in this repository.
          HEADCOUNT_SKIP_PUBLIC_TEMPLATES: "1"
