import { choose, whenOn } from "./branches";
import { get, Json, textOf } from "./json";
import { dependsOn } from "./references";
import { withoutSecrets } from "./secrets";
import { Service } from "./service";
import { Target } from "./targets";
import { logicalIdOf } from "./tree";

/**
 * What the targets in a service's own template say. One in another stack says nothing here:
 * it is deployed at another time, and a copy of its range could tie the two stacks together.
 */
export interface Scaling {
  readonly hasTarget: boolean;
  /** A target may be its own, at any time. That one's range is not copied. */
  readonly isInDoubt: boolean;
  /** Autoscaling is on where one of these holds; always, if there is none. */
  readonly conditions: string[];
  readonly minimum: Json;
  readonly maximum: Json;
  /** The logical ids of the other services that share a target. */
  readonly twins: string[];
}

export function scalingOf(service: Service, inAnyStack: Target[]): Scaling {
  const { construct, template } = service;
  const targets = inAnyStack.filter((target) => target.resource.stack === construct.stack && !target.isAmbiguous);
  const twins: string[] = [];
  const conditional = new Map<string, Json>();
  let always: Json;
  for (const target of targets) {
    const others = target.services.filter((other) => other !== construct && other.stack === construct.stack);
    twins.push(...others.map(logicalIdOf).sort());

    const resource = get(template, "Resources", logicalIdOf(target.resource));
    const condition = textOf(get(resource, "Condition"));
    if (condition === "" || condition === service.resource.Condition) {
      always = resource;
    } else if (!conditional.has(condition)) {
      conditional.set(condition, resource);
    }
  }
  const isInDoubt = always === undefined && inAnyStack.some((target) => target.isAmbiguous);
  return {
    hasTarget: targets.length > 0,
    isInDoubt,
    conditions: always === undefined && !isInDoubt ? [...conditional.keys()] : [],
    minimum: bound(service, "MinCapacity", always, conditional),
    maximum: bound(service, "MaxCapacity", always, conditional),
    twins,
  };
}

/** Returns one end of the range: that of the first conditional target that is on, or else that of the target that always is. */
function bound(service: Service, key: string, always: Json, conditional: Map<string, Json>): Json {
  let value = copy(service, get(always, "Properties", key));
  for (const [condition, target] of [...conditional].reverse()) {
    const own = whenOn(get(target, "Properties", key), condition);
    value = choose(condition, copy(service, own), value);
  }
  return value;
}

// wire drops a bound that depends on the service, and the two must write the same resource.
function copy(service: Service, value: Json): Json {
  if (dependsOn(service.template, value, service.logicalId)) {
    return undefined;
  }
  return withoutSecrets(value);
}
