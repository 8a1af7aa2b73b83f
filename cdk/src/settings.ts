import { IConstruct } from "constructs";
import { JsonMap } from "./json";
import { refusal } from "./messages";
import { OnCountEdit, OnReplacement, ProtectProps } from "./props";

const LOGICAL_ID_OR_PATH = /^\/?[A-Za-z0-9]+(\/[A-Za-z0-9]+)*$/;

/** Returns a call's props as properties of a Headcount resource. JavaScript has no compiler to check them, and a typo would change a count. */
export function settingsFrom(scope: IConstruct, props: ProtectProps): JsonMap {
  const { onReplacement = OnReplacement.LIVE, onCountEdit, previousLogicalIds, ...others } = props;
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) {
    throw refusal(scope, `unknown setting ${unknown}; protect takes onReplacement, onCountEdit and previousLogicalIds, and the initial count is the service's desiredCount`);
  }
  checkOneOf(scope, "onReplacement", onReplacement, Object.values(OnReplacement));
  checkOneOf(scope, "onCountEdit", onCountEdit, Object.values(OnCountEdit));
  if (previousLogicalIds !== undefined && !isListOfLogicalIds(previousLogicalIds)) {
    throw refusal(scope, `previousLogicalIds must list logical ids as the deployed template has them, or paths of them from the root stack; it is ${JSON.stringify(previousLogicalIds)}`);
  }
  return { OnReplacement: onReplacement, OnCountEdit: onCountEdit, PreviousLogicalIds: previousLogicalIds };
}

function checkOneOf(scope: IConstruct, name: string, value: string | undefined, allowed: string[]): void {
  if (value !== undefined && !allowed.includes(value)) {
    throw refusal(scope, `${name} must be one of ${allowed.join(", ")}; it is ${JSON.stringify(value)}`);
  }
}

function isListOfLogicalIds(value: unknown): boolean {
  return Array.isArray(value) && value.every((id) => typeof id === "string" && LOGICAL_ID_OR_PATH.test(id));
}
