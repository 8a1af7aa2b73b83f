name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  release:
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}

  cdk:
    needs: release
    runs-on: ubuntu-latest
    permissions:
      contents: write
    defaults:
      run:
        working-directory: cdk
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Build the package for JavaScript, Python and Go
        run: |
          npm install
          npm version --no-git-tag-version "$GITHUB_REF_NAME"
          npm run build
          npm run package
          tar -czf dist/headcount-cdk-go.tar.gz -C dist/go headcountcdk
      - run: gh release upload "$GITHUB_REF_NAME" dist/js/*.tgz dist/python/*.whl dist/headcount-cdk-go.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
