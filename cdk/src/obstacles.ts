// What keeps a service from being wired.

import { ATTRIBUTE_TYPE } from "./attribute";
import { branches, isFunction, mayBe } from "./branches";
import { HANDOFF_TYPE } from "./handoff";
import { get, Json, mapOf, walk } from "./json";
import { refusal, Warning } from "./messages";
import { namesIn } from "./references";
import { Service } from "./service";

function hasTransform(template: Json, name: string): boolean {
  return walk(get(template, "Transform")).includes(name);
}

/** The macro would wire the service again by its own settings, and without the macro those would be dropped in silence. */
export function refuseMacro({ construct, template, resource }: Service): void {
  if (hasTransform(template, "Headcount")) {
    throw refusal(construct.stack, 'it also has the Headcount macro; remove addTransform("Headcount"), or keep the macro and pass the stack to Headcount.exclude');
  }
  const settings = get(resource, "Metadata", "Headcount") ?? get(resource, "Properties", "InitialDesiredCount") ?? get(template, "Metadata", "Headcount");
  if (settings !== undefined) {
    throw refusal(construct, "it or its stack has settings that only the macro reads; move Metadata.Headcount to Headcount.protect, and InitialDesiredCount to desiredCount");
  }
}

/** Returns why a service's count must be left as it is written, if it must. */
export function obstacleOf({ template, resource, logicalId, isNamed }: Service): Warning | undefined {
  const properties = resource.Properties;
  const controllers = branches(get(properties, "DeploymentController")).map((controller) => get(controller, "Type"));
  const mayHave = (controller: string): boolean => controllers.some((type) => mayBe(template, type, controller));
  // CloudFormation's update of a count can fail under CodeDeploy, but a service with no count takes no such update.
  const isControlled = mayHave("EXTERNAL") || (mayHave("CODE_DEPLOY") && get(properties, "DesiredCount") !== undefined);
  const hasHook = hasTransform(template, "AWS::CodeDeployBlueGreen") || walk(template.Hooks).includes("AWS::CodeDeploy::BlueGreen");
  const isWired = Object.values(mapOf(template.Resources)).some((other) => wires(other, logicalId));
  if (isWired) {
    return "alreadyWired";
  }
  if (hasHook) {
    return "blueGreenHook";
  }
  if (isFunction(properties)) {
    return "hiddenProperties";
  }
  if (mayBe(template, get(properties, "SchedulingStrategy"), "DAEMON")) {
    return "daemon";
  }
  if (isControlled && !isNamed) {
    return "deploymentController";
  }
  return undefined;
}

function wires(resource: Json, logicalId: string): boolean {
  switch (get(resource, "Type")) {
    case HANDOFF_TYPE:
      return namesIn(get(resource, "Properties", "ServiceArn")).includes(logicalId);
    case ATTRIBUTE_TYPE:
      return get(resource, "Properties", "ServiceLogicalId") === logicalId;
    default:
      return false;
  }
}
