// Writes what `headcount wire` writes. A test of the Go module holds the two equal.

import { branches, choose, mapBranches, whenAnyOn, whenOff, whenOn } from "./branches";
import { implies } from "./conditions";
import { get, Json, JsonMap, listOf, put, textOf } from "./json";
import { refusal } from "./messages";
import { Scaling } from "./scaling";
import { withoutSecrets } from "./secrets";
import { Service } from "./service";

export const HANDOFF_TYPE = "Custom::DesiredCountHandoff";

const SERVICE_TOKEN_EXPORT = "headcount-ServiceToken";
const TIMEOUT_SECONDS = 3600;

/** CloudFormation's limit on one Fn::Or. */
const MAX_OPERANDS = 10;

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

/** Takes the count out of a service wherever autoscaling is on. */
export function leaveCountOut({ resource }: Service, { conditions }: Scaling): void {
  let count = conditions.length === 0 ? undefined : whenOff(get(resource, "Properties", "DesiredCount"), conditions);
  for (const condition of [...conditions].reverse()) {
    count = choose(condition, undefined, count);
  }
  put(resource, ["Properties", "DesiredCount"], count);
}

/** Returns the handoff's logical id. */
export function addHandoff(service: Service, scaling: Scaling, initial: Json): string {
  const { template, call } = service;
  const logicalId = `${service.logicalId}Handoff`;
  const holder = get(template, "Resources", logicalId) ?? get(template, "Parameters", logicalId);
  if (holder !== undefined) {
    throw refusal(service.construct, `its handoff needs the logical id ${logicalId}, which is taken; rename what has it`);
  }
  const properties: JsonMap = {
    ServiceToken: { "Fn::ImportValue": SERVICE_TOKEN_EXPORT },
    ServiceTimeout: TIMEOUT_SECONDS,
    ServiceArn: { Ref: service.logicalId },
    Cluster: withoutSecrets(get(service.resource, "Properties", "Cluster")),
    InitialDesiredCount: whenAnyOn(initial, scaling.conditions),
    MinCapacity: whenAnyOn(scaling.minimum, scaling.conditions),
    MaxCapacity: whenAnyOn(scaling.maximum, scaling.conditions),
    ...call.settings,
  };
  if (scaling.twins.length > 0) {
    properties.PreviousLogicalIds = [...new Set([...listOf(properties.PreviousLogicalIds), ...scaling.twins])];
  }
  const condition = declareCondition(service, scaling.conditions);
  put(template, ["Resources", logicalId], { Type: HANDOFF_TYPE, Condition: condition, Properties: properties });
  return logicalId;
}

/** Returns a condition that holds where the service exists and is autoscaled, since a handoff acts whatever the service's count says. */
function declareCondition(service: Service, conditions: string[]): Json {
  const own = textOf(service.resource.Condition);
  if (conditions.length === 0) {
    return service.resource.Condition;
  }
  const needsOwn = conditions.some((condition) => !implies(service.template, condition, own));
  if (conditions.length === 1 && !needsOwn) {
    return conditions[0];
  }
  const name = `${service.logicalId}IsAutoscaled`;
  const definition = needsOwn ? { "Fn::And": [{ Condition: own }, anyOf(conditions)] } : anyOf(conditions);
  if (get(service.template, "Conditions", name) !== undefined) {
    throw refusal(service.construct, `its handoff needs a new condition ${name}, and that name is taken; rename that one`);
  }
  put(service.template, ["Conditions", name], definition);
  return name;
}

function anyOf(conditions: string[]): Json {
  if (conditions.length === 1) {
    return { Condition: conditions[0] };
  }
  const last = Math.min(conditions.length, MAX_OPERANDS) - 1;
  const operands = conditions.slice(0, last).map((name) => ({ Condition: name }));
  return { "Fn::Or": [...operands, anyOf(conditions.slice(last))] };
}
