const assert = require("node:assert/strict");
const { createHash } = require("node:crypto");
const { test } = require("node:test");
const cdk = require("aws-cdk-lib");
const { Template } = require("aws-cdk-lib/assertions");
const ecs = require("aws-cdk-lib/aws-ecs");
const patterns = require("aws-cdk-lib/aws-ecs-patterns");
const pipelines = require("aws-cdk-lib/pipelines");
const { Headcount, OnCountEdit, OnReplacement } = require("headcount-cdk");
const { cfnService, cfnTarget, countsOf, handoffsOf, newApp, scaled, shop, templateOf } = require("./kit");

test("an autoscaled service gets a handoff, and its count becomes the initial one", () => {
  const { app, stack } = shop();
  scaled(stack, "Web");
  cfnService(stack, "Fixed", { desiredCount: 3 });
  Headcount.protect(app);

  assert.deepEqual(templateOf(stack).Resources.WebHandoff, {
    Type: "Custom::DesiredCountHandoff",
    Properties: {
      ServiceToken: { "Fn::ImportValue": "headcount-ServiceToken" },
      ServiceTimeout: 3600,
      ServiceArn: { Ref: "Web" },
      Cluster: "prod",
      InitialDesiredCount: 4,
      MinCapacity: 2,
      MaxCapacity: 200,
      OnReplacement: "Live",
      OnCountEdit: "Apply",
    },
  });
  assert.equal(templateOf(stack).Resources.WebTarget.DependsOn, "WebHandoff");
  assert.deepEqual(Object.keys(handoffsOf(stack)), ["Web"]);
  assert.deepEqual(countsOf(stack), [undefined, 3]);
});

test("a service that may start at 0 gets the attribute, which runs on every deploy and applies no other edit", () => {
  const { app, stack } = shop();
  scaled(stack, "Web", { desiredCount: 0 });
  Headcount.protect(app);

  const { Parameters, Resources } = templateOf(stack);
  const { InitialDesiredCount, OnReplacement: policy, OnCountEdit: onEdit, Refresh } = Resources.WebDesiredCount.Properties;
  assert.deepEqual([InitialDesiredCount, policy, onEdit, Refresh], [0, "Live", undefined, { Ref: "HeadcountRefresh" }]);
  assert.equal(Parameters.HeadcountRefresh.Default, "/headcount/refresh");
  assert.deepEqual(countsOf(stack), [{ "Fn::GetAtt": ["WebDesiredCount", "DesiredCount"] }]);
  assert.deepEqual(handoffsOf(stack), {});
});

test("a target does not depend on a handoff in another stack, or on one that is released", () => {
  const { app, stack } = shop();
  const other = new cdk.Stack(app, "Scaling");
  cfnTarget(other, "WebTarget", `service/prod/${cfnService(stack, "Web").attrName}`);
  Headcount.release(scaled(stack, "Api"));
  Headcount.protect(app);

  assert.deepEqual(Object.keys(handoffsOf(stack)), ["Web"]);
  assert.equal(templateOf(other).Resources.WebTarget.DependsOn, undefined);
  assert.equal(templateOf(stack).Resources.ApiTarget.DependsOn, undefined);
});

test("the nearest call wins, in any order of the calls", () => {
  const calls = [
    ({ app }) => Headcount.protect(app, { onReplacement: OnReplacement.MINIMUM }),
    ({ stack }) => Headcount.exclude(stack.node.findChild("Batch")),
    ({ worker }) => Headcount.protect(worker, { onCountEdit: OnCountEdit.KEEP, previousLogicalIds: [] }),
  ];
  const [forwards, backwards] = [calls, calls.toReversed()].map((ordered) => {
    const { app, stack } = shop();
    scaled(stack, "Web");
    const batch = new cdk.Resource(stack, "Batch");
    scaled(batch, "Job", { desiredCount: 7 });
    const worker = cfnService(batch, "Worker");
    for (const call of ordered) {
      call({ app, stack, worker });
    }
    return stack;
  });

  assert.deepEqual(templateOf(forwards), templateOf(backwards));
  assert.deepEqual(countsOf(forwards), [undefined, 7, undefined]);
  const settings = Object.values(handoffsOf(forwards)).map((h) => [h.OnReplacement, h.OnCountEdit, h.PreviousLogicalIds]);
  assert.deepEqual(settings, [["Minimum", "Apply", undefined], ["Live", "Keep", []]]);
});

test("a call covers the stages, stacks and services that come after it", () => {
  const [early, late] = [true, false].map((isEarly) => {
    const app = newApp();
    if (isEarly) {
      Headcount.protect(app);
    }
    const stage = new cdk.Stage(new cdk.Stage(app, "Prod"), "West");
    const nested = new cdk.NestedStack(new cdk.NestedStack(new cdk.Stack(stage, "Shop"), "App"), "Api");
    scaled(nested, "Web");
    if (!isEarly) {
      Headcount.protect(app);
    }
    return nested;
  });
  assert.deepEqual(Object.keys(handoffsOf(early)), ["Web"]);
  assert.deepEqual(templateOf(early), templateOf(late));
});

test("naming a service or a pattern protects it without a target", () => {
  const { stack } = shop();
  const taskImageOptions = { image: ecs.ContainerImage.fromRegistry("nginx") };
  const cluster = new ecs.Cluster(stack, "Cluster");
  const pattern = (id) => new patterns.ApplicationLoadBalancedFargateService(stack, id, { cluster, taskImageOptions, desiredCount: 3 });
  Headcount.protect(pattern("Whole"));
  Headcount.protect(pattern("Inner").service);
  Headcount.protect(cfnService(stack, "Bare", { desiredCount: undefined }));

  assert.deepEqual(Object.values(handoffsOf(stack)).map((handoff) => handoff.InitialDesiredCount), [3, 3, 1]);
  assert.deepEqual(countsOf(stack), [undefined, undefined, undefined]);
});

test("overrides, and what aspects add, count as written", () => {
  const { app, stack } = shop();
  Headcount.protect(app);
  const web = scaled(stack, "Web");
  web.overrideLogicalId("Site");
  const visit = (construct) => {
    if (construct === web) {
      web.addPropertyOverride("DesiredCount", 9);
      scaled(stack, "Late");
    }
  };
  cdk.Aspects.of(stack).add({ visit });

  assert.equal(handoffsOf(stack).Site.InitialDesiredCount, 9);
  assert.deepEqual(countsOf(stack), [undefined, undefined]);
});

test("a nested stack's asset is named by the template with its handoff, so that the CDK uploads it", () => {
  const { app, stack } = shop();
  const nested = new cdk.NestedStack(stack, "App");
  scaled(nested, "Web");
  Headcount.protect(app);

  const hash = createHash("sha256").update(JSON.stringify(templateOf(nested))).digest("hex");
  assert.ok(handoffsOf(nested).Web);
  assert.match(JSON.stringify(templateOf(stack)), new RegExp(hash));
});

test("a second synthesis, and the CDK's assertions, see the same template", () => {
  const { app, stack } = shop();
  scaled(stack, "Web");
  Headcount.protect(app);
  const first = templateOf(stack);
  app.synth({ force: true });
  assert.deepEqual(templateOf(stack), first);
  Template.fromStack(stack).resourceCountIs("Custom::DesiredCountHandoff", 1);
});

test("another app in the process is untouched", () => {
  Headcount.protect(newApp());
  const { stack } = shop();
  scaled(stack, "Web");
  assert.deepEqual(countsOf(stack), [4]);
});

function deployByPipeline(app) {
  const env = { account: "123456789012", region: "us-east-1" };
  const input = pipelines.CodePipelineSource.gitHub("shop/shop", "main");
  const synth = new pipelines.ShellStep("Synth", { input, commands: ["npx cdk synth"] });
  const pipeline = new pipelines.CodePipeline(new cdk.Stack(app, "Pipeline", { env }), "Pipeline", { synth });
  const stage = new cdk.Stage(app, "Prod", { env });
  const stack = new cdk.Stack(stage, "Shop");
  scaled(stack, "Web");
  pipeline.addStage(stage);
  return stack;
}

test("a pipeline's stage is covered, though the pipeline synthesizes it at once", () => {
  const app = newApp();
  Headcount.protect(app);
  assert.ok(handoffsOf(deployByPipeline(app)).Web);
});

test("a call that comes too late for a pipeline's stage is an error", () => {
  const app = newApp();
  const stack = deployByPipeline(app);
  assert.throws(() => Headcount.protect(app), /Prod\/Shop\/Web: it has already been synthesized/);
  assert.throws(() => Headcount.accept(stack, "Web", "drift"), /Prod\/Shop: it has already been synthesized/);
});

test("a template that is written out of reach is an error", () => {
  const { app, stack } = shop();
  Headcount.protect(app);
  const visit = (construct) => construct === stack && scaled(new cdk.NestedStack(stack, "Late"), "Web");
  cdk.Aspects.of(stack).add({ visit });
  assert.throws(() => app.synth(), /Shop\/Late\/Web: its template was written out of Headcount's reach/);
});

test("release leaves the count out and writes nothing else", () => {
  const [released, plain] = [Headcount.release, () => undefined].map((call) => {
    const { app, stack } = shop();
    scaled(stack, "Web");
    scaled(stack, "Idle", { desiredCount: 0 });
    cfnService(stack, "Fixed");
    call(cfnService(stack, "Worker"));
    call(app);
    return templateOf(stack);
  });
  for (const id of ["Web", "Idle", "Worker"]) {
    assert.ok("DesiredCount" in plain.Resources[id].Properties);
    delete plain.Resources[id].Properties.DesiredCount;
  }
  assert.deepEqual(released, plain);
});
