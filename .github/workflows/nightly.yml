name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # Each property test takes a fresh seed, and a failure prints the flags that repeat it.
  full:
    uses: ./.github/workflows/ci.yml
    with:
      nightly: true
