// Expressions that only stand for others, with qualified names: an import of one of the app's
// own exports, and a nested stack's parameter.

import { CfnOutput, Stack } from "aws-cdk-lib";
import { IConstruct } from "constructs";
import { get, Json, mapOf } from "./json";
import { isElement, isStack } from "./kinds";
import { qualifiedEntry, qualifiedProperty, qualify } from "./qualified";

/** What each alias stands for, by its JSON. */
export type Aliases = Map<string, Json>;

type Alias = [expression: Json, meaning: Json];

export function aliasesIn(constructs: IConstruct[]): Aliases {
  const exported = constructs.filter(isExport);
  const stacks = constructs.filter(isStack);
  const aliases = [...exported.flatMap(ofExport), ...stacks.flatMap(ofParameters)];

  const meanings: Aliases = new Map();
  for (const [expression, meaning] of aliases) {
    const key = JSON.stringify(expression);
    // Stacks for two environments can have one export name, and an import may be of either.
    const other = meanings.get(key);
    meanings.set(key, other === undefined ? meaning : { "Fn::If": ["Either", other, meaning] });
  }
  return meanings;
}

function isExport(construct: IConstruct): construct is CfnOutput {
  return isElement(construct) && Reflect.get(construct, "exportName") !== undefined;
}

function ofExport(output: CfnOutput): Alias[] {
  const entry = qualifiedEntry(output, "Outputs");
  return [[{ "Fn::ImportValue": get(entry, "Export", "Name") }, get(entry, "Value")]];
}

function ofParameters(stack: Stack): Alias[] {
  if (stack.nestedStackResource === undefined) {
    return [];
  }
  const parameters = mapOf(qualifiedProperty(stack.nestedStackResource, "Parameters"));
  return Object.entries(parameters).map(([name, value]) => [{ Ref: qualify(stack, name) }, value]);
}
