import { Stack } from "aws-cdk-lib";
import { IConstruct } from "constructs";
import { acceptanceOf } from "./accept";
import { addAcceptance, addCall, Call } from "./calls";
import { ProtectProps } from "./props";
import { settingsFrom } from "./settings";
import { joinSynthesis } from "./synthesis";

/**
 * Keeps the task counts of ECS services right through deploys.
 *
 * The calls take effect at synthesis, so their order does not matter. Each service follows the
 * call on the nearest scope around it, and takes nothing from calls further out.
 */
export class Headcount {
  /**
   * Gives each autoscaled service in a scope a handoff, and leaves its count out of the template.
   * One that may start at 0 gets the attribute instead.
   *
   * A scope that is itself a service is protected even if it has no scalable target.
   *
   * @param scope an app, a stage, a stack, a service or any other construct
   * @param props none is needed for full protection
   */
  public static protect(scope: IConstruct, props: ProtectProps = {}): void {
    record({ scope, verb: "protect", settings: settingsFrom(scope, props) });
  }

  /**
   * Leaves the services in a scope as they are written, so that their desiredCount is in force.
   *
   * For a service that is already deployed with protection, use `release`.
   */
  public static exclude(scope: IConstruct): void {
    record({ scope, verb: "exclude", settings: {} });
  }

  /**
   * Takes the place of `protect` to leave Headcount.
   *
   * The services lose their wiring, and their counts stay out of the template, so that the deploy keeps the live ones.
   */
  public static release(scope: IConstruct): void {
    record({ scope, verb: "release", settings: {} });
  }

  /**
   * Accepts findings about a service, so that they no longer fail `headcount plan`.
   * An acceptance of a loss serves only in the deploy that adds it, or gives it a new reason.
   *
   * @param stack the stack whose template records it
   * @param service a service construct, or the logical id or path of a service, which may be gone
   * @param codes the findings' codes, such as `service-deleted`, each of which may end in a colon and a reason
   */
  public static accept(stack: Stack, service: IConstruct | string, ...codes: string[]): void {
    const acceptance = acceptanceOf(Stack.of(stack), service, codes);
    joinSynthesis(stack);
    addAcceptance(acceptance);
  }

  private constructor() {
    // There is nothing to construct.
  }
}

function record(call: Call): void {
  joinSynthesis(call.scope);
  addCall(call);
}
