import { whenAnyOn } from "./branches";
import { implies } from "./conditions";
import { checkIsFree, SERVICE_TOKEN, settingsOf } from "./customresource";
import { get, Json, JsonMap, put, textOf } from "./json";
import { refusal } from "./messages";
import { OnCountEdit } from "./props";
import { Scaling } from "./scaling";
import { withoutSecrets } from "./secrets";
import { Service } from "./service";

export const HANDOFF_TYPE = "Custom::DesiredCountHandoff";

const TIMEOUT_SECONDS = 3600;

/** CloudFormation's limit on one Fn::Or. */
const MAX_OPERANDS = 10;

/** Returns the handoff's logical id. */
export function addHandoff(service: Service, scaling: Scaling, initial: Json): string {
  const logicalId = `${service.logicalId}Handoff`;
  checkIsFree(service, logicalId);
  const properties: JsonMap = {
    ServiceToken: SERVICE_TOKEN,
    ServiceTimeout: TIMEOUT_SECONDS,
    ServiceArn: { Ref: service.logicalId },
    Cluster: withoutSecrets(get(service.resource, "Properties", "Cluster")),
    InitialDesiredCount: whenAnyOn(initial, scaling.conditions),
    MinCapacity: whenAnyOn(scaling.minimum, scaling.conditions),
    MaxCapacity: whenAnyOn(scaling.maximum, scaling.conditions),
    ...settingsOf(service, scaling),
  };
  properties.OnCountEdit ??= OnCountEdit.APPLY;
  const condition = declareCondition(service, scaling.conditions);
  put(service.template, ["Resources", logicalId], { Type: HANDOFF_TYPE, Condition: condition, Properties: properties });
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
