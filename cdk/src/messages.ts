import { Annotations } from "aws-cdk-lib";
import { IConstruct } from "constructs";

// Apps acknowledge a warning by its key here, so the keys do not change.
const WARNINGS = {
  daemon: "Headcount leaves this service alone: it is, or may be, a DAEMON service, which takes no count.",
  deploymentController:
    "Headcount leaves this service alone: CodeDeploy or an external controller deploys it, or may, and a count update can fail there. " +
    "To protect it anyway, pass the service itself to Headcount.protect.",
  blueGreenHook:
    "Headcount leaves this service alone: its stack has the CodeDeploy blue/green hook, which allows no other change beside a deployment.",
  hiddenProperties: "Headcount leaves this service alone: Fn::If or Fn::Transform makes its properties, so they cannot be read.",
  secretCount:
    "Headcount leaves this service alone, so a deploy can reset its count: its desiredCount is a secure reference, " +
    "which a custom resource cannot take. Give it a plain one, or none.",
  alreadyWired: "Headcount leaves this service alone: the app itself declares a Headcount resource for it. Remove that, or exclude the service.",
  unmatchedTarget:
    "Headcount leaves this service alone: it has no scalable target, but the app has one whose service cannot be told. " +
    "If that one scales this service, name the service itself in the call.",
  doubtfulTarget:
    "Headcount protects this service, since a scalable target may scale it, but does not copy that target's range. " +
    "Build the target's resourceId from the right service's name attribute, or pass this service to Headcount.exclude.",
  noService: "Headcount has nothing to act on: this construct declares no ECS service. Make the call where the service is declared.",
};

export type Warning = keyof typeof WARNINGS;

export function warn(subject: IConstruct, warning: Warning): void {
  Annotations.of(subject).addWarningV2(`headcount-cdk:${warning}`, WARNINGS[warning]);
}

/** Returns an error that stops synthesis. */
export function refusal(subject: IConstruct, cause: string): Error {
  const name = subject.node.path === "" ? "the app" : subject.node.path;
  return new Error(`Headcount: ${name}: ${cause}`);
}
