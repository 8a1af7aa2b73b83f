// A service that may start at 0 gets the attribute, since one with no count starts at 1.

import { withoutForks } from "./branches";
import { checkIsFree, SERVICE_TOKEN, settingsOf } from "./customresource";
import { equal, get, Json, JsonMap, mapOf, put, textOf } from "./json";
import { namesIn } from "./references";
import { Scaling } from "./scaling";
import { withoutSecrets } from "./secrets";
import { Service } from "./service";

export const ATTRIBUTE_TYPE = "Custom::DesiredCount";

const TIMEOUT_SECONDS = 600;

// The provider renews this parameter's value, so the attribute runs on every deploy.
const REFRESH_NAME = "HeadcountRefresh";
const REFRESH_PARAMETER = { Type: "AWS::SSM::Parameter::Value<String>", Default: "/headcount/refresh" };

/** Returns the expression that gives the service its count. */
export function addAttribute(service: Service, scaling: Scaling, initial: Json): Json {
  const logicalId = `${service.logicalId}DesiredCount`;
  checkIsFree(service, logicalId);
  declareRefresh(service);
  const properties: JsonMap = {
    ServiceToken: SERVICE_TOKEN,
    ServiceTimeout: TIMEOUT_SECONDS,
    ServiceLogicalId: service.logicalId,
    InitialDesiredCount: initial,
    MinCapacity: scaling.minimum,
    MaxCapacity: scaling.maximum,
    ...settingsOf(service, scaling),
    Refresh: { Ref: REFRESH_NAME },
    Service: withoutSecrets({ ...mapOf(service.resource.Properties), DesiredCount: undefined }),
  };
  put(service.template, ["Resources", logicalId], {
    Type: ATTRIBUTE_TYPE,
    Condition: service.resource.Condition,
    DependsOn: dependenciesOf(service.resource.DependsOn, properties),
    Properties: properties,
  });
  return { "Fn::GetAtt": [logicalId, "DesiredCount"] };
}

function declareRefresh(service: Service): void {
  if (equal(get(service.template, "Parameters", REFRESH_NAME), REFRESH_PARAMETER)) {
    return;
  }
  checkIsFree(service, REFRESH_NAME);
  put(service.template, ["Parameters", REFRESH_NAME], REFRESH_PARAMETER);
}

/** The attribute waits for all that the service does, so that it reads the count late. cfn-lint would flag what it already refers to. */
function dependenciesOf(own: Json, properties: JsonMap): Json {
  const implied = namesIn(withoutForks(properties));
  const isNeeded = (name: Json) => !implied.includes(textOf(name));
  if (!Array.isArray(own)) {
    return isNeeded(own) ? own : undefined;
  }
  const needed = own.filter(isNeeded);
  return needed.length > 0 ? needed : undefined;
}
