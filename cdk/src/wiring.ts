// Decides what becomes of a service.

import { CfnResource } from "aws-cdk-lib";
import { addAttribute } from "./attribute";
import { mayBe } from "./branches";
import { nearestCall } from "./calls";
import { initialCountOf, setCount } from "./customresource";
import { addHandoff } from "./handoff";
import { get, isMap, JsonMap } from "./json";
import { warn, Warning } from "./messages";
import { obstacleOf, refuseMacro } from "./obstacles";
import { orderTargets } from "./ordering";
import { scalingOf } from "./scaling";
import { holdsSecret } from "./secrets";
import { Service } from "./service";
import { Target, targetsOf } from "./targets";
import { logicalIdOf, serviceNamedBy } from "./tree";

/** Edits a service's template as the nearest call asks. `targets` are those of the whole stage. */
export function wire(construct: CfnResource, template: JsonMap, targets: Target[]): void {
  const call = nearestCall(construct);
  const logicalId = logicalIdOf(construct);
  const resource = get(template, "Resources", logicalId);
  if (call === undefined || call.verb === "exclude" || !isMap(resource)) {
    return;
  }
  const isNamed = serviceNamedBy(call.scope) === construct;
  const warning = follow({ construct, logicalId, template, resource, call, isNamed }, targets);
  if (warning !== undefined) {
    warn(construct, warning);
  }
}

/** Carries out protect or release, or returns why it cannot. */
function follow(service: Service, allTargets: Target[]): Warning | undefined {
  refuseMacro(service);
  const targets = targetsOf(service.construct, allTargets);
  const obstacle = obstacleOf(service);
  const isChosen = service.isNamed || targets.length > 0;
  if (!isChosen) {
    const isInDoubt = obstacle === undefined && allTargets.some((target) => target.services.length === 0);
    return isInDoubt ? "unmatchedTarget" : undefined;
  }
  if (obstacle !== undefined) {
    return obstacle;
  }
  const scaling = scalingOf(service, targets);
  if (service.call.verb === "release") {
    setCount(service, scaling, undefined);
    return undefined;
  }
  const initial = initialCountOf(service, scaling);
  if (holdsSecret(initial)) {
    return "secretCount";
  }
  if (scaling.isInDoubt) {
    warn(service.construct, "doubtfulTarget");
  }
  if (mayBe(service.template, initial, "0")) {
    const count = addAttribute(service, scaling, initial);
    setCount(service, scaling, count);
    return undefined;
  }
  const handoffId = addHandoff(service, scaling, initial);
  orderTargets(service, handoffId, targets);
  setCount(service, scaling, undefined);
  return undefined;
}
