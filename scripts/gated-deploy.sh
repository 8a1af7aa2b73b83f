#!/usr/bin/env bash
# Deploys one stack, if headcount plan passes its change set. Needs headcount and the AWS CLI.
#
#   gated-deploy.sh aws ARGUMENTS    those of aws cloudformation deploy
#   gated-deploy.sh sam ARGUMENTS    those of sam deploy
#   gated-deploy.sh cdk ARGUMENTS    those of cdk deploy
#
# It exits with 0 if the stack is deployed or has no changes, and with 2 if plan stops the deploy.
set -euo pipefail

fail() {
	echo "gated-deploy: $1" >&2
	exit 1
}

tool=${1:-}
case $tool in
aws) prepare=(aws cloudformation deploy "${@:2}" --no-execute-changeset --no-fail-on-empty-changeset) ;;
sam) prepare=(sam deploy "${@:2}" --no-execute-changeset --no-fail-on-empty-changeset) ;;
cdk) prepare=(npx --no-install cdk deploy "${@:2}" --exclusively --method prepare-change-set) ;;
*) fail "the first argument must be aws, sam or cdk" ;;
esac

log=$(mktemp)
trap 'rm -f "$log"' EXIT
"${prepare[@]}" 2>&1 | tee "$log" || fail "$tool did not make a change set"

# Only the tool knows the stack's name and region for sure, and the ARN that it prints settles both.
change_set=$(sed -nE 's|.*(arn:[a-z-]+:cloudformation:[a-z0-9-]+:[0-9]+:changeSet/[A-Za-z0-9/-]+).*|\1|p' "$log" | sort -u)
if [[ -z $change_set ]]; then
	grep -qE 'No changes to deploy|\(no changes\)' "$log" || fail "$tool printed no change set's ARN, so nothing was deployed"
	exit 0
fi
[[ $change_set != *$'\n'* ]] || fail "$tool made several change sets, and none was run; deploy one stack at a time"

# The change set is for the very stack that will be deployed, so a new one is no mistake of plan's.
headcount plan --ignore new-stack --change-set "$change_set"

region=$(cut -d: -f4 <<<"$change_set")
cloudformation() { aws cloudformation "$@" --region "$region" --output text; }
stack=$(cloudformation describe-change-set --change-set-name "$change_set" --no-paginate --query StackId)
status=$(cloudformation describe-stacks --stack-name "$stack" --query 'Stacks[0].StackStatus')
finished=stack-update-complete
if [[ $status == REVIEW_IN_PROGRESS ]]; then
	finished=stack-create-complete
fi

cloudformation execute-change-set --change-set-name "$change_set"
cloudformation wait "$finished" --stack-name "$stack" || fail "the deploy did not succeed; see the events of $stack"
echo "Deployed $stack"
