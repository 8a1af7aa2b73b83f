const assert = require("node:assert/strict");
const { test } = require("node:test");
const cdk = require("aws-cdk-lib");
const ecs = require("aws-cdk-lib/aws-ecs");
const { Headcount, OnCountEdit } = require("headcount-cdk");
const { autoscale, condition, countsOf, fargateService, handoffsOf, scaled, shop, templateOf, warningsOf } = require("./kit");

const SECRET = "{{resolve:secretsmanager:shop}}";
const CODE_DEPLOY = { deploymentController: { type: "CODE_DEPLOY" } };

const LEFT_ALONE = [
  ["daemon", "DAEMON", (stack) => scaled(stack, "Web", { schedulingStrategy: "DAEMON" })],
  ["deploymentController", "CodeDeploy", (stack) => scaled(stack, "Web", CODE_DEPLOY)],
  ["deploymentController", "an external controller", (stack) => scaled(stack, "Web", { deploymentController: { type: "EXTERNAL" } })],
  ["blueGreenHook", "the blue/green hook", (stack) => {
    stack.addTransform("AWS::CodeDeployBlueGreen");
    return scaled(stack, "Web");
  }],
  ["hiddenProperties", "included properties", (stack) => {
    const web = scaled(stack, "Web");
    web.addPropertyOverride("Fn::Transform", { Name: "AWS::Include", Parameters: { Location: "s3://shop/web.yaml" } });
    return web;
  }],
  ["secretCount", "a secure count", (stack) => {
    const web = scaled(stack, "Web");
    web.addPropertyOverride("DesiredCount", SECRET);
    return web;
  }],
  ["alreadyWired", "a handoff of the app's own", (stack) => {
    const web = scaled(stack, "Web");
    new cdk.CfnResource(stack, "Own", { type: "Custom::DesiredCountHandoff", properties: { ServiceToken: "token", ServiceArn: web.ref } });
    return web;
  }],
];

for (const [key, name, build] of LEFT_ALONE) {
  test(`a service with ${name} is left alone, with a warning that can be acknowledged`, () => {
    const [warned, acknowledged, plain] = [shop(), shop(), shop()];
    build(warned.stack);
    build(plain.stack);
    build(acknowledged.stack);
    cdk.Annotations.of(acknowledged.stack).acknowledgeWarning(`headcount-cdk:${key}`);
    Headcount.protect(warned.app);
    Headcount.protect(acknowledged.app);

    assert.deepEqual(templateOf(warned.stack), templateOf(plain.stack));
    assert.deepEqual(warningsOf(warned.app), [`/Shop/Web ${key}`]);
    assert.deepEqual(warningsOf(acknowledged.app), []);
  });
}

test("a warning in a nested stack of a stage reaches the assembly, once", () => {
  const { app } = shop();
  scaled(new cdk.NestedStack(new cdk.Stack(new cdk.Stage(app, "Prod"), "Shop"), "App"), "Web", CODE_DEPLOY);
  Headcount.protect(app);
  assert.deepEqual(warningsOf(app), ["/Prod/Shop/App/Web deploymentController"]);
});

test("a warning can be acknowledged for one service", () => {
  const { app, stack } = shop();
  const cluster = new ecs.Cluster(stack, "Cluster");
  const [web] = ["Web", "Api"].map((id) => autoscale(fargateService(stack, id, cluster, { desiredCount: 2, deploymentController: { type: ecs.DeploymentControllerType.CODE_DEPLOY } })));
  cdk.Annotations.of(web).acknowledgeWarning("headcount-cdk:deploymentController");
  Headcount.protect(app);
  assert.deepEqual(warningsOf(app), ["/Shop/Api/Service deploymentController"]);
});

test("a CodeDeploy service with no count is protected", () => {
  const { app, stack } = shop();
  scaled(stack, "Web", { ...CODE_DEPLOY, desiredCount: undefined });
  Headcount.protect(app);
  assert.deepEqual(Object.keys(handoffsOf(stack)), ["Web"]);
});

test("naming a CodeDeploy service protects it", () => {
  const { app, stack } = shop();
  Headcount.protect(scaled(stack, "Web", CODE_DEPLOY));
  assert.deepEqual([countsOf(stack), warningsOf(app)], [[undefined], []]);
});

test("a call on an imported service gets a warning", () => {
  const { app, stack } = shop();
  scaled(stack, "Web");
  Headcount.protect(ecs.FargateService.fromFargateServiceArn(stack, "Theirs", "arn:aws:ecs:us-east-1:123456789012:service/prod/web"));
  assert.deepEqual(warningsOf(app), ["/Shop/Theirs noService"]);
});

test("secure references are not copied, and plain ones are", () => {
  const { app, stack } = shop();
  scaled(stack, "Web", { cluster: cdk.SecretValue.secretsManager("cluster").unsafeUnwrap() });
  const target = stack.node.findChild("WebTarget");
  target.addPropertyOverride("MinCapacity", "{{resolve:ssm:minimum}}");
  target.addPropertyOverride("MaxCapacity", cdk.Fn.conditionIf(condition(stack, "Big").logicalId, "{{resolve:ssm-secure:maximum}}", 9));
  Headcount.protect(app);

  const { Cluster, MinCapacity, MaxCapacity } = handoffsOf(stack).Web;
  assert.deepEqual([Cluster, MinCapacity], [undefined, "{{resolve:ssm:minimum}}"]);
  assert.deepEqual(MaxCapacity, { "Fn::If": ["Big", { Ref: "AWS::NoValue" }, 9] });
});

const ERRORS = [
  [/the app: unknown setting onreplacement/, ({ app }) => Headcount.protect(app, { onreplacement: "Live" })],
  [/onReplacement must be one of Minimum, Live, Initial; it is "live"/, ({ app }) => Headcount.protect(app, { onReplacement: "live" })],
  [/onCountEdit must be one of Keep, Apply; it is true/, ({ app }) => Headcount.protect(app, { onCountEdit: true })],
  [/must list logical ids.*"Old"/, ({ web }) => Headcount.protect(web, { previousLogicalIds: "Old" })],
  [/must list logical ids.*Shop\/my-web/, ({ web }) => Headcount.protect(web, { previousLogicalIds: ["Shop/my-web"] })],
  [/Shop: it has two calls that disagree, protect and exclude/, ({ stack }) => Headcount.exclude(stack)],
  [/Shop: it has two calls that disagree, protect and protect/, ({ stack }) => Headcount.protect(stack, { onCountEdit: OnCountEdit.APPLY })],
  [/logical id WebHandoff, which is taken/, ({ stack }) => new cdk.CfnWaitConditionHandle(stack, "WebHandoff")],
  [/logical id HeadcountRefresh, which is taken/, ({ stack, web }) => {
    web.desiredCount = 0;
    new cdk.CfnParameter(stack, "HeadcountRefresh");
  }],
  [/new condition WebIsAutoscaled, and that name is taken/, ({ stack, web }) => {
    web.cfnOptions.condition = condition(stack, "On");
    stack.node.findChild("WebTarget").cfnOptions.condition = condition(stack, "WebIsAutoscaled");
  }],
  [/Shop: it also has the Headcount macro/, ({ stack }) => stack.addTransform("Headcount")],
  [/Shop\/Web: .*only the macro reads/, ({ web }) => web.addMetadata("Headcount", { OnReplacement: "Minimum" })],
  [/Shop\/Web: .*only the macro reads/, ({ web }) => web.addPropertyOverride("InitialDesiredCount", 3)],
  [/Shop\/Web: .*only the macro reads/, ({ stack }) => stack.addMetadata("Headcount", { Wiring: "None" })],
];

for (const [message, spoil] of ERRORS) {
  test(`an error stops synthesis: ${message.source}`, () => {
    const { app, stack } = shop();
    const web = scaled(stack, "Web");
    Headcount.protect(stack);
    assert.throws(() => {
      spoil({ app, stack, web });
      app.synth();
    }, message);
  });
}

test("an excluded stack keeps the macro and its settings", () => {
  const { app, stack } = shop();
  stack.addTransform("Headcount");
  scaled(stack, "Web").addMetadata("Headcount", { Wiring: "Attribute" });
  Headcount.protect(app);
  Headcount.exclude(stack);
  const { Transform, Resources } = templateOf(stack);
  assert.deepEqual([Transform, Resources.Web.Metadata.Headcount, countsOf(stack)], ["Headcount", { Wiring: "Attribute" }, [4]]);
});

test("previousLogicalIds takes a path from the root stack", () => {
  const { stack } = shop();
  const previousLogicalIds = ["Old", "/Web", "App/Api/Web"];
  Headcount.protect(scaled(stack, "Web"), { previousLogicalIds });

  assert.deepEqual(handoffsOf(stack).Web.PreviousLogicalIds, previousLogicalIds);
});
