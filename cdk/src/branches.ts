// The values that an expression can take. In this file undefined stands for AWS::NoValue.

import { equal, get, isMap, Json, listOf, mapOf, textOf, walk } from "./json";

const NO_VALUE = { Ref: "AWS::NoValue" };

/** A Fn::If. */
interface Fork {
  readonly condition: string;
  readonly yes: Json;
  readonly no: Json;
}

function forkOf(value: Json): Fork | undefined {
  const [condition, yes, no] = listOf(get(value, "Fn::If"));
  if (condition === undefined) {
    return undefined;
  }
  return { condition: textOf(condition), yes, no };
}

function orUndefined(value: Json): Json {
  const isAbsent = value === null || equal(value, NO_VALUE);
  return isAbsent ? undefined : value;
}

/** Reports whether a value is an intrinsic function. */
export function isFunction(value: Json): boolean {
  return Object.keys(mapOf(value)).some((key) => key === "Ref" || key.startsWith("Fn::"));
}

/** Builds a Fn::If, unless neither branch has a value. */
export function choose(condition: string, yes: Json, no: Json): Json {
  if (yes === undefined && no === undefined) {
    return undefined;
  }
  return { "Fn::If": [condition, yes ?? NO_VALUE, no ?? NO_VALUE] };
}

export function branches(value: Json): Json[] {
  const fork = forkOf(value);
  if (fork === undefined) {
    return [orUndefined(value)];
  }
  return [...branches(fork.yes), ...branches(fork.no)];
}

export function mapBranches(value: Json, change: (branch: Json) => Json): Json {
  const fork = forkOf(value);
  if (fork === undefined) {
    return change(orUndefined(value));
  }
  return choose(fork.condition, mapBranches(fork.yes, change), mapBranches(fork.no, change));
}

/** Drops every Fn::If, and so leaves what holds whatever the conditions are. */
export function withoutForks(value: Json): Json {
  if (forkOf(value) !== undefined) {
    return NO_VALUE;
  }
  if (Array.isArray(value)) {
    return value.map(withoutForks);
  }
  if (!isMap(value)) {
    return value;
  }
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, withoutForks(child)]));
}

/** Takes the true branch of an expression's leading Fn::Ifs on a condition. */
export function whenOn(value: Json, condition: string): Json {
  const fork = forkOf(value);
  if (fork?.condition === condition) {
    return whenOn(fork.yes, condition);
  }
  return orUndefined(value);
}

/** Takes the false branch of an expression's leading Fn::Ifs on any of the conditions. */
export function whenOff(value: Json, conditions: string[]): Json {
  const fork = forkOf(value);
  if (fork !== undefined && conditions.includes(fork.condition)) {
    return whenOff(fork.no, conditions);
  }
  return orUndefined(value);
}

/** Shortens a chain of Fn::Ifs on the conditions, given that one of them holds. */
export function whenAnyOn(value: Json, [first, ...rest]: string[]): Json {
  if (first === undefined) {
    return value;
  }
  if (rest.length === 0) {
    return whenOn(value, first);
  }
  const fork = forkOf(value);
  if (fork?.condition !== first) {
    return value;
  }
  return choose(first, fork.yes, whenAnyOn(fork.no, rest));
}

/** Reports whether a value is the text, or can be by a condition, a parameter or a mapping. */
export function mayBe(template: Json, value: Json, text: string): boolean {
  const outcomes = branches(value).flatMap((branch) => outcomesOf(template, branch));
  return outcomes.some((outcome) => plainly(textOf(outcome)) === text);
}

/** Gives a number one spelling, so that "0.0" is "0". */
function plainly(text: string): string {
  const isDecimal = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text);
  return isDecimal ? String(Number(text)) : text;
}

function outcomesOf(template: Json, value: Json): Json[] {
  const parameter = get(template, "Parameters", textOf(get(value, "Ref")));
  if (isMap(parameter)) {
    return [parameter.Default, ...listOf(parameter.AllowedValues)];
  }
  const [name, , secondKey] = listOf(get(value, "Fn::FindInMap"));
  if (name === undefined) {
    return [value];
  }
  const mapping = get(template, "Mappings", textOf(name));
  if (isFunction(secondKey)) {
    return walk(mapping);
  }
  return Object.values(mapOf(mapping)).map((entry) => get(entry, textOf(secondKey)));
}
