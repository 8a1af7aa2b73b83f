# `sam build` runs build-<LogicalId> in a copy of this folder, with ARTIFACTS_DIR set.
LAMBDA_BUILD = GOOS=linux GOARCH=arm64 CGO_ENABLED=0 go build -tags lambda.norpc -trimpath -buildvcs=false -ldflags="-s -w"

.PHONY: build-ResourceFunction build-MacroFunction build-GateFunction release-template

build-ResourceFunction:
	$(LAMBDA_BUILD) -o "$(ARTIFACTS_DIR)/bootstrap" ./lambda/resource

build-MacroFunction:
	$(LAMBDA_BUILD) -o "$(ARTIFACTS_DIR)/bootstrap" ./lambda/macro

build-GateFunction:
	$(LAMBDA_BUILD) -o "$(ARTIFACTS_DIR)/bootstrap" ./lambda/gate

# The two forms of each stack that a release ships.
VERSION = $(shell git describe --tags --always)
release-template:
	go run ./scripts/release/generate -version "$(VERSION)" -out build
