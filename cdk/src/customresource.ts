// What the handoff and the attribute share. They are written as `headcount wire` writes them,
// and a test of the Go module holds the two equal.

import { branches, choose, mapBranches, whenOff, whenOn } from "./branches";
import { get, Json, JsonMap, listOf, put } from "./json";
import { refusal } from "./messages";
import { Scaling } from "./scaling";
import { Service } from "./service";

export const SERVICE_TOKEN = { "Fn::ImportValue": "headcount-ServiceToken" };

export function initialCountOf(service: Service, { hasTarget, conditions }: Scaling): Json {
  const own = get(service.resource, "Properties", "DesiredCount");
  const whileScaled = conditions.length === 0 ? [own] : conditions.map((condition) => whenOn(own, condition));
  const givesCount = whileScaled.flatMap(branches).some((count) => count !== undefined);
  if (hasTarget && !givesCount) {
    return undefined;
  }
  // Where a service gives no count, ECS gives it 1.
  return mapBranches(own, (count) => count ?? 1);
}

/** Gives a service a count wherever autoscaling is on. `undefined` leaves it out. */
export function setCount({ resource }: Service, { conditions }: Scaling, wired: Json): void {
  let count = conditions.length === 0 ? wired : whenOff(get(resource, "Properties", "DesiredCount"), conditions);
  for (const condition of [...conditions].reverse()) {
    count = choose(condition, wired, count);
  }
  put(resource, ["Properties", "DesiredCount"], count);
}

/** Returns the call's settings, with the service's twins. */
export function settingsOf({ call }: Service, { twins }: Scaling): JsonMap {
  const settings: JsonMap = { ...call.settings };
  if (twins.length > 0) {
    settings.PreviousLogicalIds = [...new Set([...listOf(settings.PreviousLogicalIds), ...twins])];
  }
  return settings;
}

/** Fails if a resource or a parameter has the logical id. */
export function checkIsFree({ construct, template }: Service, logicalId: string): void {
  const holder = get(template, "Resources", logicalId) ?? get(template, "Parameters", logicalId);
  if (holder !== undefined) {
    throw refusal(construct, `its wiring needs the logical id ${logicalId}, which is taken; rename what has it`);
  }
}
