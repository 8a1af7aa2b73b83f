import { get, isMap, Json, textOf, walk } from "./json";

/** What a Ref or a Fn::GetAtt refers to. A Ref has no attribute. */
interface Referent {
  readonly name: string;
  readonly attribute?: string;
}

function parseReferent(text: string): Referent {
  const [name = "", ...attribute] = text.split(".");
  return attribute.length === 0 ? { name } : { name, attribute: attribute.join(".") };
}

function referentOf(value: Json): Referent | undefined {
  const argument = get(value, "Ref") ?? get(value, "Fn::GetAtt");
  if (Array.isArray(argument)) {
    return { name: textOf(argument[0]), attribute: textOf(argument[1]) };
  }
  return typeof argument === "string" ? parseReferent(argument) : undefined;
}

export function referenceTo({ name, attribute }: Referent): Json {
  return attribute === undefined ? { Ref: name } : { "Fn::GetAtt": [name, attribute] };
}

/** Writes each Fn::Sub as a Fn::Join, and each reference in one form, with its name passed through `rename`. */
export function normalize(value: Json, rename: (name: string) => string): Json {
  const referent = referentOf(value);
  if (referent !== undefined) {
    return referenceTo({ ...referent, name: rename(referent.name) });
  }
  if (Array.isArray(value)) {
    return value.map((item) => normalize(item, rename));
  }
  if (!isMap(value)) {
    return value;
  }
  const substitution = value["Fn::Sub"];
  const [text, variables] = Array.isArray(substitution) ? substitution : [substitution];
  if (typeof text === "string") {
    return normalize(asJoin(text, variables), rename);
  }
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, normalize(child, rename)]));
}

function asJoin(text: string, variables: Json): Json {
  const pieces = text.split(/\$\{([^!}][^}]*)\}/);
  const parts = pieces.map((piece, index) => {
    const isVariable = index % 2 === 1;
    return isVariable ? (get(variables, piece) ?? referenceTo(parseReferent(piece))) : piece;
  });
  return { "Fn::Join": ["", parts] };
}

/** Returns the names that an expression refers to. */
export function namesIn(value: Json): string[] {
  const parts = walk(normalize(value, (name) => name));
  return parts.flatMap((part) => referentOf(part)?.name ?? []);
}

/** Reports whether an expression refers to a resource, or to something that depends on it. */
export function dependsOn(template: Json, value: Json, logicalId: string): boolean {
  const reached = new Set(namesIn(value));
  for (const name of reached) {
    const resource = get(template, "Resources", name);
    const stated = walk(get(resource, "DependsOn")).map(textOf);
    for (const needed of [...stated, ...namesIn(get(resource, "Properties")), ...namesIn(get(resource, "Metadata"))]) {
      reached.add(needed);
    }
  }
  return reached.has(logicalId);
}
