import { isFunction, mapBranches } from "./branches";
import { isMap, Json, textOf, walk } from "./json";

const SECURE_REFERENCE = /\{\{resolve:(?!ssm:)/;

export function holdsSecret(value: Json): boolean {
  return walk(value).some((part) => SECURE_REFERENCE.test(textOf(part)));
}

/** Leaves out each value that holds a secure dynamic reference, which CloudFormation does not support in a custom resource. */
export function withoutSecrets(value: Json): Json {
  if (!holdsSecret(value)) {
    return value;
  }
  return mapBranches(value, (branch) => {
    if (Array.isArray(branch)) {
      return branch.map(withoutSecrets).filter((item) => item !== undefined);
    }
    if (isMap(branch) && !isFunction(branch)) {
      return Object.fromEntries(Object.entries(branch).map(([key, child]) => [key, withoutSecrets(child)]));
    }
    return holdsSecret(branch) ? undefined : branch;
  });
}
