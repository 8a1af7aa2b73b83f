# `sam build` runs build-<LogicalId> in a copy of this folder, with ARTIFACTS_DIR set.
LAMBDA_BUILD = GOOS=linux GOARCH=arm64 CGO_ENABLED=0 go build -tags lambda.norpc -trimpath -buildvcs=false -ldflags="-s -w"

.PHONY: build-ResourceFunction build-MacroFunction release-template

build-ResourceFunction:
	$(LAMBDA_BUILD) -o "$(ARTIFACTS_DIR)/bootstrap" ./lambda/resource

build-MacroFunction:
	$(LAMBDA_BUILD) -o "$(ARTIFACTS_DIR)/bootstrap" ./lambda/macro

# The provider stack as a release ships it, with the two zips as its code.
release-template:
	mkdir -p build
	sed -E -e '/^    Metadata:$$/d' -e '/BuildMethod: makefile/d' \
		-e '/FunctionName: headcount-resource/,/CodeUri/s/CodeUri: \./CodeUri: headcount-resource.zip/' \
		-e '/FunctionName: headcount-macro/,/CodeUri/s/CodeUri: \./CodeUri: headcount-macro.zip/' \
		template.yaml > build/headcount-provider.yaml
