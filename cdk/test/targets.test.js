const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const cdk = require("aws-cdk-lib");
const scaling = require("aws-cdk-lib/aws-applicationautoscaling");
const ecs = require("aws-cdk-lib/aws-ecs");
const { CfnInclude } = require("aws-cdk-lib/cloudformation-include");
const { Headcount } = require("headcount-cdk");
const { cfnService, cfnTarget, countsOf, fargateService, handoffsOf, scaled, shop, templateOf, warningsOf } = require("./kit");

const RESOURCE_IDS = {
  "the name attribute": (web) => `service/prod/${web.attrName}`,
  "plain text": () => "service/prod/web",
  "Fn::Join": (web) => cdk.Fn.join("/", ["service", "prod", web.attrName]),
  "Fn::Sub": () => cdk.Fn.sub("service/prod/${Web.Name}"),
  "Fn::Sub with variables": (web) => cdk.Fn.sub("service/prod/${Name}", { Name: web.attrName }),
  "a part of the ARN": (web) => cdk.Fn.select(5, cdk.Fn.split(":", web.ref)),
  "a lazy value": (web) => cdk.Lazy.string({ produce: () => `service/prod/${web.attrName}` }),
};

for (const [name, resourceId] of Object.entries(RESOURCE_IDS)) {
  test(`a target is matched by ${name}, and not with a namesake in another cluster`, () => {
    const { app, stack } = shop();
    cfnService(stack, "Namesake", { serviceName: "web", cluster: "test" });
    cfnTarget(stack, "Target", resourceId(cfnService(stack, "Web", { serviceName: "web" })));
    Headcount.protect(app);
    assert.deepEqual(Object.keys(handoffsOf(stack)), ["Web"]);
    assert.equal(handoffsOf(stack).Web.MaxCapacity, 200);
  });
}

test("a ScalableTarget that the app makes itself is matched", () => {
  const { app, stack } = shop();
  const web = fargateService(stack, "Web", new ecs.Cluster(stack, "Cluster"), { desiredCount: 4 });
  new scaling.ScalableTarget(stack, "Target", {
    serviceNamespace: scaling.ServiceNamespace.ECS,
    scalableDimension: "ecs:service:DesiredCount",
    resourceId: `service/${web.cluster.clusterName}/${web.serviceName}`,
    minCapacity: 3,
    maxCapacity: 30,
  });
  Headcount.protect(app);
  assert.deepEqual(Object.values(handoffsOf(stack)).map((handoff) => handoff.MinCapacity), [3]);
});

test("a target is matched by what it names, and not by where it stands", () => {
  const { app, stack } = shop();
  const web = fargateService(stack, "Web", new ecs.Cluster(stack, "Cluster"), { desiredCount: 3 });
  const worker = cfnService(stack, "Worker");
  cfnTarget(new cdk.Resource(new cdk.Resource(web, "Scaling"), "Target"), "Resource", `service/prod/${worker.attrName}`);
  Headcount.protect(app);
  assert.deepEqual(countsOf(stack), [3, undefined]);
});

test("a target and a service are read with their overrides, and without their L1 classes", () => {
  const { app, stack } = shop();
  cfnService(stack, "Before", { serviceName: "before" });
  cfnService(stack, "Web", { serviceName: "other" }).addPropertyOverride("ServiceName", "web");
  cfnTarget(stack, "WebTarget", "service/prod/before").addPropertyOverride("ResourceId", "service/prod/web");
  new cdk.CfnResource(stack, "Api", { type: "AWS::ECS::Service", properties: { Cluster: "prod", ServiceName: "api" } });
  new cdk.CfnResource(stack, "ApiTarget", {
    type: "AWS::ApplicationAutoScaling::ScalableTarget",
    properties: { ServiceNamespace: "ecs", ResourceId: "service/prod/api" },
  });
  Headcount.protect(app);
  assert.deepEqual(Object.keys(handoffsOf(stack)), ["Web", "Api"]);
});

test("an included template is covered", () => {
  const source = shop().stack;
  scaled(source, "Web");
  const { app, stack } = shop();
  const templateFile = path.join(app.outdir, "included.json");
  fs.writeFileSync(templateFile, JSON.stringify({ Resources: templateOf(source).Resources }));
  new CfnInclude(stack, "Old", { templateFile });
  Headcount.protect(app);
  assert.equal(handoffsOf(stack).Web.MaxCapacity, 200);
});

// Each returns a target's stack, and the service's name as that stack has it.
const ELSEWHERE = {
  "a sibling, by reference": (app, web) => [new cdk.Stack(app, "Scaling"), web.attrName],
  "a sibling, by name": (app) => [new cdk.Stack(app, "Scaling"), "web"],
  "a sibling, by exportValue": (app, web) => [new cdk.Stack(app, "Scaling"), web.stack.exportValue(web.attrName)],
  "a sibling, by a named export": (app, web) => {
    new cdk.CfnOutput(web.stack, "Name", { value: web.attrName, exportName: "web-name" });
    return [new cdk.Stack(app, "Scaling"), cdk.Fn.importValue("web-name")];
  },
  "the parent": (app, web) => [web.stack.nestedStackParent, web.attrName],
  "a child, by reference": (app, web) => [new cdk.NestedStack(web.stack, "Scaling"), web.attrName],
  "a child, by a parameter": (app, web) => {
    const child = new cdk.NestedStack(web.stack, "Scaling", { parameters: { Name: web.attrName } });
    return [child, new cdk.CfnParameter(child, "Name").valueAsString];
  },
};

for (const [where, place] of Object.entries(ELSEWHERE)) {
  test(`a target in ${where}: the service is protected, and nothing ties the stacks`, () => {
    const [wired, plain] = [Headcount.protect, () => undefined].map((call) => {
      const { app, stack } = shop();
      const home = where === "the parent" ? new cdk.NestedStack(stack, "App") : stack;
      cfnService(home, "Fixed");
      const [away, name] = place(app, cfnService(home, "Web", { serviceName: "web" }));
      const maxCapacity = new cdk.CfnParameter(away, "Max", { type: "Number", default: 9 }).valueAsNumber;
      cfnTarget(away, "Target", `service/prod/${name}`, { maxCapacity });
      call(app);
      const dependencies = app.synth().stacks.map((artifact) => artifact.dependencies.map((other) => other.id));
      return { home, away, dependencies };
    });

    assert.deepEqual(wired.dependencies, plain.dependencies);
    assert.deepEqual(templateOf(wired.away).Outputs, templateOf(plain.away).Outputs);
    const expected = templateOf(plain.home);
    delete expected.Resources.Web.Properties.DesiredCount;
    const actual = templateOf(wired.home);
    const { InitialDesiredCount, MinCapacity, MaxCapacity } = actual.Resources.WebHandoff.Properties;
    assert.deepEqual([InitialDesiredCount, MinCapacity, MaxCapacity], [4, undefined, undefined]);
    delete actual.Resources.WebHandoff;
    assert.deepEqual(actual, expected);
  });
}

test("an L2 service is matched with a target in a third stack, away from its cluster", () => {
  const { app, stack } = shop();
  const cluster = new ecs.Cluster(new cdk.Stack(app, "Base"), "Cluster");
  const web = fargateService(stack, "Web", cluster, { desiredCount: 4 });
  cfnTarget(new cdk.Stack(app, "Scaling"), "Target", `service/${cluster.clusterName}/${web.serviceName}`);
  Headcount.protect(app);
  assert.deepEqual(countsOf(stack), [undefined]);
});

test("a service with the same logical id in another stack is not taken for the target's", () => {
  const { app, stack } = shop();
  scaled(stack, "Web");
  const other = new cdk.Stack(app, "Other");
  cfnService(other, "Web");
  Headcount.protect(app);
  assert.deepEqual(countsOf(other), [4]);
});

test("a target whose service cannot be told puts each service without one in doubt", () => {
  const { app, stack } = shop();
  scaled(stack, "Web");
  cfnService(stack, "Worker");
  cfnTarget(stack, "Target", cdk.Fn.importValue("resource-id"));
  Headcount.protect(app);
  assert.deepEqual(warningsOf(app), ["/Shop/Worker unmatchedTarget"]);
});

test("a target of another kind of resource is passed over", () => {
  const { app, stack } = shop();
  cfnService(stack, "Web", { serviceName: "web" });
  cfnTarget(stack, "Target", "table/web", { serviceNamespace: "dynamodb", scalableDimension: "dynamodb:table:ReadCapacityUnits" });
  Headcount.protect(app);
  assert.deepEqual([countsOf(stack), warningsOf(app)], [[4], []]);
});

test("each service that a target may scale is protected, without the target's range", () => {
  for (const resourceId of [`service/${cdk.Fn.importValue("cluster")}/web`, cdk.Fn.importValue("resource-id")]) {
    const { app, stack } = shop();
    cfnService(stack, "Blue", { serviceName: "web", cluster: "blue" });
    cfnService(stack, "Green", { serviceName: "web", cluster: "green" });
    cfnService(stack, "Unnamed");
    cfnTarget(stack, "Target", resourceId);
    Headcount.protect(app);
    assert.deepEqual(countsOf(stack), [undefined, undefined, 4]);
    assert.equal(handoffsOf(stack).Blue.MaxCapacity, undefined);
    assert.deepEqual(warningsOf(app), ["/Shop/Blue doubtfulTarget", "/Shop/Green doubtfulTarget"]);
  }
});
