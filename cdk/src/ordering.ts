// A new service is idle and half started, so autoscaling would scale it in. A scalable target
// that depends on the handoff is not registered until the service serves.

import { withoutForks } from "./branches";
import { implies } from "./conditions";
import { get, isMap, Json, textOf } from "./json";
import { dependsOn, namesIn } from "./references";
import { Service } from "./service";
import { Target } from "./targets";
import { logicalIdOf } from "./tree";

/** Makes each target in a service's own template depend on its handoff, where CloudFormation allows that. */
export function orderTargets({ construct, template }: Service, handoffId: string, targets: Target[]): void {
  for (const { resource } of targets.filter((target) => target.resource.stack === construct.stack)) {
    const targetId = logicalIdOf(resource);
    const target = get(template, "Resources", targetId);
    const followsAlready = namesIn(withoutForks(get(target, "Properties"))).includes(handoffId);
    if (isMap(target) && !followsAlready && mayFollow(template, targetId, handoffId)) {
      target.DependsOn = withName(target.DependsOn, handoffId);
    }
  }
}

/** DependsOn takes no condition, so the handoff must exist wherever the target does. */
function mayFollow(template: Json, targetId: string, handoffId: string): boolean {
  const conditionOf = (id: string) => textOf(get(template, "Resources", id, "Condition"));
  const hasHandoff = implies(template, conditionOf(targetId), conditionOf(handoffId));
  return hasHandoff && !dependsOn(template, { Ref: handoffId }, targetId);
}

function withName(stated: Json, name: string): Json {
  if (stated === undefined) {
    return name;
  }
  const names = Array.isArray(stated) ? stated : [stated];
  return names.includes(name) ? stated : [...names, name];
}
