import { CfnResource, Stack } from "aws-cdk-lib";
import { IConstruct } from "constructs";
import { Acceptance, acceptancesOf } from "./calls";
import { FINDING_CODES } from "./codes";
import { get, isMap, Json, JsonMap, listOf, put, textOf } from "./json";
import { refusal } from "./messages";
import { logicalIdOf, serviceNamedBy } from "./tree";

const PATH_OF_LOGICAL_IDS = /^[A-Za-z0-9]+(\/[A-Za-z0-9]+)*$/;

/** Checks the arguments of Headcount.accept. */
export function acceptanceOf(stack: Stack, subject: IConstruct | string, codes: string[]): Acceptance {
  const known = `the codes are ${FINDING_CODES.join(", ")}`;
  if (codes.length === 0) {
    throw refusal(stack, `accept needs a finding's code; ${known}`);
  }
  for (const entry of codes) {
    const [code = ""] = entry.split(":"); // a reason may follow
    if (!FINDING_CODES.includes(code)) {
      throw refusal(stack, `cannot accept the unknown code ${code}; ${known}`);
    }
  }
  if (typeof subject === "string") {
    if (!PATH_OF_LOGICAL_IDS.test(subject)) {
      throw refusal(stack, `cannot accept a finding of "${subject}"; give a service, its logical id, or a path of logical ids such as App/Web`);
    }
    return { stack, service: subject, codes };
  }
  const service = serviceNamedBy(subject);
  if (service === undefined) {
    throw refusal(subject, "it is no ECS service of this app; give accept a service, or its logical id");
  }
  return { stack, service, codes };
}

/** Adds to a template's Metadata.HeadcountAccept. It sorts, so that the order of the calls leaves no trace. */
export function writeAcceptances(stack: Stack, template: JsonMap): void {
  const entries = acceptancesOf(stack).map(({ service, codes }) => {
    const key = typeof service === "string" ? service : pathFrom(stack, service);
    return { key, codes };
  });
  entries.sort((a, b) => a.key.localeCompare(b.key, "en"));
  for (const { key, codes } of entries) {
    const written = entriesOf(get(template, "Metadata", "HeadcountAccept", key));
    const all = new Set([...written, ...codes]);
    put(template, ["Metadata", "HeadcountAccept", key], [...all].sort());
  }
}

/** Returns each code that the app wrote itself, as text with its reason. */
function entriesOf(written: Json): string[] {
  if (isMap(written)) {
    return Object.entries(written).map(([code, reason]) => `${code}: ${textOf(reason)}`);
  }
  return [textOf(written), ...listOf(written).flatMap(entriesOf)].filter(Boolean);
}

function pathFrom(stack: Stack, service: CfnResource): string {
  const path = [logicalIdOf(service)];
  let holder = service.stack;
  while (holder !== stack) {
    const nested = holder.nestedStackResource;
    if (nested === undefined) {
      throw refusal(service, `it is not in ${stack.node.path} or a stack nested in that; give accept the service's own stack`);
    }
    path.unshift(logicalIdOf(nested));
    holder = nested.stack;
  }
  return path.join("/");
}
