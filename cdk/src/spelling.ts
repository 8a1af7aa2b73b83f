// A spelling is the text of an expression, the same whichever functions build it. Each part
// that has no value until the deploy stands in braces, as JSON that is encoded to hold no slash.

import { Aliases } from "./aliases";
import { branches } from "./branches";
import { isMap, Json, listOf, textOf } from "./json";

/** Returns one spelling for each way that an expression's conditions can fall. `open` are the aliases that it is inside. */
export function spell(value: Json, aliases: Aliases, open: string[] = []): string[] {
  return branches(value).flatMap((branch) => spellBranch(branch, aliases, open));
}

function spellBranch(value: Json, aliases: Aliases, open: string[]): string[] {
  if (!isMap(value)) {
    return [textOf(value)];
  }
  const [separator, items] = listOf(value["Fn::Join"]);
  if (Array.isArray(items)) {
    const parts = items.flatMap((item) => [separator, item]).slice(1);
    return parts.map((part) => spell(part, aliases, open)).reduce(followedBy, [""]);
  }
  const key = JSON.stringify(value);
  if (aliases.has(key) && !open.includes(key)) {
    return spell(aliases.get(key), aliases, [...open, key]);
  }
  // A service takes its cluster by name or by ARN.
  const [resource, attribute] = listOf(value["Fn::GetAtt"]);
  return [`{${encode(attribute === "Arn" ? { Ref: resource } : value)}}`];
}

function encode(value: Json): string {
  return encodeURIComponent(JSON.stringify(value));
}

function followedBy(starts: string[], ends: string[]): string[] {
  return starts.flatMap((start) => ends.map((end) => start + end));
}

export function refersTo(spelling: string, qualifiedId: string): boolean {
  return spelling.includes(encode(qualifiedId));
}

/** Is false only where plain text shows that none of the spellings is the wanted one. */
export function mayInclude(spellings: string[], wanted: string): boolean {
  const isPlain = (spelling: string) => !/[{}]/.test(spelling);
  return spellings.some((spelling) => spelling === wanted || !isPlain(spelling) || !isPlain(wanted));
}
