#!/usr/bin/env bash
# Deploys one stack, if headcount plan passes its change set. Needs headcount and the AWS CLI.
#
#   gated-deploy.sh [OPTIONS] aws ARGUMENTS    those of aws cloudformation deploy
#   gated-deploy.sh [OPTIONS] sam ARGUMENTS    those of sam deploy
#   gated-deploy.sh [OPTIONS] cdk ARGUMENTS    those of cdk deploy
#
# The OPTIONS are plan's --ignore CODE[:SERVICE] and --strict.
# It exits with 0 if the stack is deployed or has no changes, and with 2 if plan stops the deploy.
set -euo pipefail

fail() {
	echo "gated-deploy: $1" >&2
	exit 1
}

usage="usage: gated-deploy.sh [--ignore CODE[:SERVICE]]... [--strict] aws|sam|cdk ARGUMENTS"

# The change set is for the very stack that will be deployed, so a new one is no mistake of plan's.
plan=(headcount plan --ignore=new-stack)
while [[ ${1:-} == -* ]]; do
	case $1 in
	--strict | --ignore=*) plan+=("$1") ;;
	--ignore)
		shift
		(($# > 0)) || fail "$usage"
		plan+=("--ignore=$1")
		;;
	*) fail "$usage" ;;
	esac
	shift
done
[[ ${1:-} =~ ^(aws|sam|cdk)$ ]] || fail "$usage"
tool=$1
shift

# Only the CDK has options that overrule the script's. Its -m is --method, also among other letters, as in -fm.
chooses_method='^--(hotswap|watch|method)|^--m($|=)|^-[[:alpha:]]*m'
for argument; do
	if [[ $tool == cdk && $argument =~ $chooses_method ]]; then
		fail "$argument could let the CDK deploy before plan has run; leave it out"
	fi
done

log=$(mktemp)
trap 'rm -f "$log"' EXIT

# What holds a tool back comes first, where neither -- nor an option that lacks its value can swallow it.
prepare() {
	case $tool in
	aws) aws cloudformation deploy --no-execute-changeset "$@" --no-fail-on-empty-changeset ;;
	sam) sam deploy --no-execute-changeset "$@" --no-fail-on-empty-changeset ;;
	# The CDK also reads its options from variables such as CDK_HOTSWAP. It asks for approval only
	# if standard output is the terminal, and with --no-ci it prints the change set on standard error.
	cdk) npx --no-install cdk deploy --method prepare-change-set --no-hotswap --no-hotswap-fallback --no-watch --exclusively "$@" --no-ci >&3 ;;
	esac
}
exec 3>&1
prepare "$@" 2>&1 | tee "$log" || fail "$tool failed, so the script ran no change set"

# Only the tool knows the stack's name and region for sure, and the ARN that it prints settles both.
change_set=$(sed -nE 's|.*(arn:[a-z-]+:cloudformation:[a-z0-9-]+:[0-9]+:changeSet/[A-Za-z0-9/-]+).*|\1|p' "$log" | sort -u)
if [[ -z $change_set ]]; then
	grep -qE 'No changes to deploy|\(no changes\)' "$log" || fail "$tool printed no change set's ARN, so the script ran none"
	exit 0
fi
[[ $change_set != *$'\n'* ]] || fail "$tool made several change sets, and none was run; deploy one stack at a time"

"${plan[@]}" --change-set "$change_set"

region=$(cut -d: -f4 <<<"$change_set")
cloudformation() { aws cloudformation "$@" --region "$region" --output text; }
stack=$(cloudformation describe-change-set --change-set-name "$change_set" --no-paginate --query StackId)
cloudformation execute-change-set --change-set-name "$change_set"

# The AWS CLI's waiters give up after an hour, which one handoff may use up alone.
status=IN_PROGRESS
while [[ $status == *IN_PROGRESS ]]; do
	sleep 5
	status=$(cloudformation describe-stacks --stack-name "$stack" --query 'Stacks[0].StackStatus') ||
		fail "cannot read the status of $stack; its deploy goes on, so follow its events"
done
[[ $status =~ ^(CREATE|UPDATE|IMPORT)_COMPLETE$ ]] || fail "the deploy ended in $status; see the events of $stack"
echo "Deployed $stack"
