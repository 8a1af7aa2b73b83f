import { equal, get, Json, listOf, textOf } from "./json";

/** It ends the search through conditions that refer to each other in a circle. */
const MAX_DEPTH = 8;

/** Reports whether the way two conditions are built shows that the second holds wherever the first does. "" always holds. */
export function implies(template: Json, given: string, wanted: string): boolean {
  return wanted === "" || follows(template, { Condition: given }, { Condition: wanted }, 0);
}

function follows(template: Json, given: Json, wanted: Json, depth: number): boolean {
  if (equal(given, wanted)) {
    return true;
  }
  if (depth > MAX_DEPTH) {
    return false;
  }
  const definitionOf = (condition: Json) => get(template, "Conditions", textOf(get(condition, "Condition"))) ?? condition;
  const operandsOf = (condition: Json, operator: string) => listOf(get(definitionOf(condition), operator));
  const followsFromGiven = (operand: Json) => follows(template, given, operand, depth + 1);
  const leadsToWanted = (operand: Json) => follows(template, operand, wanted, depth + 1);

  const allWanted = operandsOf(wanted, "Fn::And");
  if (allWanted.length > 0) {
    return allWanted.every(followsFromGiven);
  }
  return operandsOf(wanted, "Fn::Or").some(followsFromGiven) || operandsOf(given, "Fn::And").some(leadsToWanted);
}
