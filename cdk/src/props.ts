/** The count of a service that replaces another. */
export enum OnReplacement {
  /** The autoscaling minimum. */
  MINIMUM = "Minimum",
  /** The old service's count. */
  LIVE = "Live",
  /** The initial count. */
  INITIAL = "Initial",
}

/** Whether an edit of the initial count changes a running service. */
export enum OnCountEdit {
  /** The service keeps its count. */
  KEEP = "Keep",
  /** The deploy raises the service to the new count. It lowers only one that may start at 0. */
  APPLY = "Apply",
}

/** How services are protected. A service's own desiredCount is its initial count. */
export interface ProtectProps {
  /**
   * The count of a service that replaces another.
   *
   * @default OnReplacement.LIVE
   */
  readonly onReplacement?: OnReplacement;

  /**
   * Whether an edit of the initial count changes a running service.
   *
   * @default - APPLY. A service that may start at 0 gets only an edit from 0
   */
  readonly onCountEdit?: OnCountEdit;

  /**
   * The logical ids of the services that this one takes over from. For one in another nested
   * stack, give the logical ids from the root stack down, as `App/Api/Web`; `headcount plan` prints them.
   *
   * @default - with OnReplacement.LIVE the provider looks for them, which an empty list turns off
   */
  readonly previousLogicalIds?: string[];
}
