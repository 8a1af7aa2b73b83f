version: 2
updates:
  - package-ecosystem: gomod
    directory: /
    schedule: {interval: weekly}
    groups:
      go: {patterns: ["*"]}

  - package-ecosystem: npm
    directory: /cdk
    schedule: {interval: weekly}
    groups:
      cdk-tools: {patterns: ["*"]}
    # The package is built on the oldest CDK that it supports. The example has the newest.
    ignore:
      - dependency-name: aws-cdk-lib
      - dependency-name: constructs

  - package-ecosystem: npm
    directory: /template/cdk
    schedule: {interval: weekly}
    groups:
      cdk-example: {patterns: ["*"]}

  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: weekly}
    groups:
      actions: {patterns: ["*"]}
