version: "2"

run:
  build-tags: [account, release]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - (*github.com/headcount/headcount/pkg/sandbox.Sandbox).Scale # tests go on to check the count
    depguard:
      # The floors of docs/architecture.md, from the bottom up. Each may import only what it lists of this module.
      rules:
        ground:
          files: ["**/pkg/cfn/tree/**", "**/pkg/clock/**", "**/pkg/count/**", "**/pkg/report/**", "!$test"]
          list-mode: lax
          deny: &upward [{pkg: github.com/headcount/headcount/, desc: imports point down}]
        templates:
          files: ["**/pkg/cfn/**", "**/pkg/ecsconfig/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [&cfn github.com/headcount/headcount/pkg/cfn/]
        schema:
          files: ["**/pkg/schema/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [*cfn, &count github.com/headcount/headcount/pkg/count]
        awsclient:
          files: ["**/pkg/awsclient/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow:
            - *cfn
            - *count
            - &clock github.com/headcount/headcount/pkg/clock
            - &ecsconfig github.com/headcount/headcount/pkg/ecsconfig
            - &awsclient github.com/headcount/headcount/pkg/awsclient
        wire:
          files: ["**/pkg/wire/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow:
            - *cfn
            - *count
            - *ecsconfig
            - &schema github.com/headcount/headcount/pkg/schema
            - &wire github.com/headcount/headcount/pkg/wire
        resource:
          files: ["**/pkg/resource/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow:
            - *cfn
            - *count
            - *clock
            - *ecsconfig
            - *schema
            - github.com/headcount/headcount/pkg/awsclient$ # not bucket, which would link S3 into the function
            - &observe github.com/headcount/headcount/pkg/resource/observe
        forecast:
          files: ["**/pkg/forecast/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow:
            - *cfn
            - *count
            - *clock
            - *ecsconfig
            - *schema
            - *awsclient
            - *wire
            - *observe
            - &report github.com/headcount/headcount/pkg/report
            - &forecast github.com/headcount/headcount/pkg/forecast/
        front-ends:
          files: ["**/pkg/plan/**", "**/pkg/audit/**", "**/pkg/gate/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/headcount/headcount/pkg/sandbox, desc: a forecast must not lean on the model that tests it}
            - {pkg: github.com/headcount/headcount/pkg/rehearse, desc: imports point down}
            - &tests {pkg: github.com/headcount/headcount/test, desc: only tests import this}
        programs:
          files: ["**/pkg/rehearse/**", "**/cmd/**", "**/lambda/**", "!$test"]
          list-mode: lax
          deny: [*tests]
        sandbox:
          files: ["**/pkg/sandbox/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/headcount/headcount/, desc: the model shares no rule with the product}]
          allow: [*cfn]
        no-io:
          files: ["**/pkg/count/**", "**/pkg/wire/advice/**", "**/pkg/forecast/{changes,services,checks}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: context, desc: &pure this package computes from what it is given}
            - {pkg: log, desc: *pure}
            - {pkg: net, desc: *pure}
            - {pkg: os, desc: *pure}
            - {pkg: github.com/aws/, desc: *pure}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
