// Which scalable target scales which service, across the stacks of a stage.

import { CfnResource, Stack } from "aws-cdk-lib";
import { IConstruct } from "constructs";
import { Aliases, aliasesIn } from "./aliases";
import { isFunction } from "./branches";
import { qualifiedIdOf, qualifiedProperty } from "./qualified";
import { mayInclude, refersTo, spell } from "./spelling";
import { ofType, SERVICE_TYPE } from "./tree";

/** A scalable target of an ECS service. */
export interface Target {
  readonly resource: CfnResource;
  /** Those that it points at in any branch. Several are twins, which take turns, unless it is ambiguous. */
  readonly services: CfnResource[];
  /** It may scale any of the services, and nothing shows which one. */
  readonly isAmbiguous: boolean;
  /** Neither a reference nor the cluster bears the match out. */
  readonly isGuessed: boolean;
}

/** A service, with each way that its name and its cluster's can be spelled. */
interface Candidate {
  readonly resource: CfnResource;
  readonly id: string;
  readonly names: string[];
  readonly clusters: string[];
}

/** The services that one spelling of a ResourceId points at, and what shows it. */
interface Match {
  readonly services: Candidate[];
  readonly by: "reference" | "nameAndCluster" | "name" | "mention" | "chance";
}

export function matchTargets(constructs: IConstruct[]): Target[] {
  const aliases = aliasesIn(constructs);
  const services = ofType(constructs, SERVICE_TYPE).map((service) => describe(service, aliases));
  const targets = ofType(constructs, "AWS::ApplicationAutoScaling::ScalableTarget").filter(mayScaleAService);
  return targets.map((resource) => {
    const ids = spell(qualifiedProperty(resource, "ResourceId"), aliases);
    const all = ids.flatMap((id) => match(id, resource.stack, services) ?? []);
    const shown = all.filter((found) => found.by !== "chance");
    const matches = shown.length > 0 ? shown : all;
    const matched = new Set(matches.flatMap((found) => found.services));
    return {
      resource,
      services: [...matched].map((service) => service.resource),
      isAmbiguous: matches.some(isAmbiguous),
      isGuessed: matches.some(({ by }) => by !== "reference" && by !== "nameAndCluster"),
    };
  });
}

function mayScaleAService(target: CfnResource): boolean {
  const namespace = qualifiedProperty(target, "ServiceNamespace");
  return namespace === "ecs" || isFunction(namespace);
}

function describe(resource: CfnResource, aliases: Aliases): Candidate {
  const names = spell(qualifiedProperty(resource, "ServiceName"), aliases);
  const clusterNamesOrArns = spell(qualifiedProperty(resource, "Cluster") ?? "default", aliases);
  return {
    resource,
    id: qualifiedIdOf(resource),
    names: names.filter((name) => name !== ""),
    clusters: clusterNamesOrArns.map((cluster) => cluster.slice(cluster.lastIndexOf("/") + 1)),
  };
}

/** Reads service/<cluster>/<name>, for a target in the stack `home`. */
function match(id: string, home: Stack, services: Candidate[]): Match | undefined {
  const [name = "", cluster = "{hidden}"] = id.split("/").reverse();
  const isInCluster = (service: Candidate) => service.clusters.includes(cluster);
  const mayBeInCluster = (service: Candidate) => mayInclude(service.clusters, cluster);
  const isAtHome = (service: Candidate) => service.resource.stack === home;

  // A service's name may be borrowed, for its namesake in another cluster.
  const referred = services.filter((service) => refersTo(name, service.id));
  const names = [name, ...referred.flatMap((service) => service.names)];
  const namesakes = services.filter((service) => service.names.some((own) => names.includes(own)));
  const neighbours = namesakes.filter(isAtHome);
  const strangers = namesakes.filter((service) => service.resource.stack.environment === home.environment);
  const mayHaveName = services.filter((service) => isAtHome(service) && mayInclude(service.names, name));

  const bestFirst: Match[] = [
    { services: referred.filter(isInCluster), by: "reference" },
    { services: neighbours.filter(isInCluster), by: "nameAndCluster" },
    { services: referred, by: "reference" },
    { services: strangers.filter(isInCluster), by: "nameAndCluster" },
    { services: neighbours.filter(mayBeInCluster), by: "name" },
    { services: strangers.filter(mayBeInCluster), by: "name" },
    { services: services.filter((service) => refersTo(id, service.id)), by: "mention" },
    { services: mayHaveName.filter(mayBeInCluster), by: "chance" },
  ];
  return bestFirst.find((found) => found.services.length > 0);
}

/** ECS allows a name once in a cluster, so namesakes that each have their own condition must take turns. */
function isAmbiguous({ services, by }: Match): boolean {
  const conditions = new Set(services.map((service) => service.resource.cfnOptions.condition));
  const takeTurns = conditions.size === services.length && !conditions.has(undefined);
  return by === "chance" || (services.length > 1 && !takeTurns);
}

/** Returns a service's targets. It has one at a time, so a sure one that always exists rules out the guesses. */
export function targetsOf(service: CfnResource, all: Target[]): Target[] {
  const targets = all.filter((target) => target.services.includes(service));
  const sure = targets.filter((target) => !target.isGuessed && !target.isAmbiguous);
  const isSettled = sure.some((target) => target.resource.cfnOptions.condition === undefined);
  return isSettled ? sure : targets;
}
