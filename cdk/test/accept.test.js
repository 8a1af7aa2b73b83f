const assert = require("node:assert/strict");
const { test } = require("node:test");
const cdk = require("aws-cdk-lib");
const ecs = require("aws-cdk-lib/aws-ecs");
const { Headcount } = require("headcount-cdk");
const { cfnService, fargateService, shop, templateOf } = require("./kit");

test("accept names a service by its logical id, or its path from the stack, beside what the stack has", () => {
  const { stack } = shop();
  stack.addMetadata("HeadcountAccept", { OldWeb: ["likely-rename"] });
  const web = fargateService(stack, "Web", new ecs.Cluster(stack, "Cluster"));
  const nested = new cdk.NestedStack(stack, "App");
  Headcount.accept(stack, "OldWeb", "service-deleted");
  Headcount.accept(stack, "constructor", "service-deleted");
  Headcount.accept(stack, web, "rollout-dip", "drift");
  Headcount.accept(stack, web, "drift");
  Headcount.accept(stack, cfnService(nested, "Api"), "range-cut");
  web.node.defaultChild.overrideLogicalId("Site");
  nested.nestedStackResource.overrideLogicalId("App");

  assert.deepEqual(templateOf(stack).Metadata.HeadcountAccept, {
    OldWeb: ["likely-rename", "service-deleted"],
    constructor: ["service-deleted"],
    Site: ["drift", "rollout-dip"],
    "App/Api": ["range-cut"],
  });
});

test("accept keeps the reason of a code, and of one that the stack has", () => {
  const { stack } = shop();
  stack.addMetadata("HeadcountAccept", { Web: [{ drift: "released by the pipeline" }] });
  Headcount.accept(stack, "Web", "range-cut: the sale is over");

  assert.deepEqual(templateOf(stack).Metadata.HeadcountAccept, { Web: ["drift: released by the pipeline", "range-cut: the sale is over"] });
  assert.throws(() => Headcount.accept(shop().stack, "Web", "range-cat: why"), /unknown code range-cat;/);
});

test("accept refuses what plan could not honour", () => {
  const { app, stack } = shop();
  assert.throws(() => Headcount.accept(stack, "Web"), /needs a finding's code/);
  assert.throws(() => Headcount.accept(stack, "Web", "service-delted"), /unknown code service-delted; the codes are/);
  assert.throws(() => Headcount.accept(stack, "old-web", "drift"), /cannot accept a finding of "old-web"/);
  assert.throws(() => Headcount.accept(stack, new ecs.CfnCluster(stack, "Cluster"), "drift"), /Shop\/Cluster: it is no ECS service/);
  Headcount.accept(stack, cfnService(new cdk.Stack(app, "Other"), "Web"), "drift");
  assert.throws(() => app.synth(), /Other\/Web: it is not in Shop/);
});
