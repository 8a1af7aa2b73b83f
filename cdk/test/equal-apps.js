// For a Go test in test/cdk. It writes each app twice, under the folder that it is given: NAME/package
// calls Headcount.protect, and NAME/metadata has no call, and only the settings that a service is given, as Metadata.Headcount.

const path = require("node:path");
const cdk = require("aws-cdk-lib");
const ec2 = require("aws-cdk-lib/aws-ec2");
const ecs = require("aws-cdk-lib/aws-ecs");
const patterns = require("aws-cdk-lib/aws-ecs-patterns");
const { Headcount } = require("headcount-cdk");
const { autoscale, cfnService, cfnTarget, condition, fargateService, newApp, scaled } = require("./kit");

const image = ecs.ContainerImage.fromRegistry("nginx:stable");

function number(stack, id, value) {
  return new cdk.CfnParameter(stack, id, { type: "Number", default: value }).valueAsNumber;
}

function either(when, yes, no) {
  return cdk.Fn.conditionIf(when.logicalId, yes, no);
}

function only(when, resource) {
  resource.cfnOptions.condition = when;
  return resource;
}

// `name` picks out one service, with settings of its own.
const APPS = {
  loadBalanced(stack) {
    const web = new patterns.ApplicationLoadBalancedFargateService(stack, "Web", { taskImageOptions: { image }, desiredCount: 4 });
    autoscale(web.service);
    new patterns.NetworkLoadBalancedFargateService(stack, "Fixed", { taskImageOptions: { image }, desiredCount: 2 });
  },
  queueProcessing(stack) {
    new patterns.QueueProcessingFargateService(stack, "Worker", { image, minScalingCapacity: 0, maxScalingCapacity: 9 });
  },
  ec2AndFargate(stack) {
    const cluster = new ecs.Cluster(stack, "Cluster", { capacity: { instanceType: new ec2.InstanceType("m7i.large") } });
    const taskDefinition = new ecs.Ec2TaskDefinition(stack, "Task");
    taskDefinition.addContainer("web", { image, memoryLimitMiB: 512 });
    autoscale(new ecs.Ec2Service(stack, "Api", { cluster, taskDefinition, desiredCount: 3 }));
    new ecs.Ec2Service(stack, "Agent", { cluster, taskDefinition, daemon: true });
    autoscale(fargateService(stack, "Web", cluster, { serviceName: "web" }));
  },
  cfnServices(stack) {
    scaled(stack, "Web");
    cfnService(stack, "Named", { serviceName: "named", cluster: undefined });
    cfnTarget(stack, "NamedTarget", "service/default/named");
    cfnService(stack, "Namesake", { serviceName: "named" });
    scaled(stack, "Controlled", { deploymentController: { type: "CODE_DEPLOY" } });
  },
  namesakes(stack) {
    for (const id of ["Blue", "Green"]) {
      const cluster = new ecs.CfnCluster(stack, `${id}Cluster`);
      cfnService(stack, id, { serviceName: "web", cluster: cluster.attrArn });
      cfnTarget(stack, `${id}Target`, `service/${cluster.ref}/web`, { maxCapacity: id.length });
      cfnService(stack, `${id}Api`, { serviceName: "api", cluster: cluster.attrArn });
    }
    cfnTarget(stack, "ApiTarget", `service/${cdk.Fn.importValue("cluster")}/api`);
  },
  doubts(stack) {
    only(condition(stack, "On"), cfnTarget(stack, "WebTarget", `service/prod/${cfnService(stack, "Web", { serviceName: "web" }).attrName}`));
    cfnService(stack, "Worker", { serviceName: "worker", desiredCount: undefined });
    cfnTarget(stack, "Target", cdk.Fn.importValue("resource-id"));
  },
  settings(stack, name) {
    name(scaled(stack, "Web"), { onReplacement: "Initial", onCountEdit: "Keep", previousLogicalIds: ["Old", "Older"] });
    name(scaled(stack, "Api"), { previousLogicalIds: [] });
    name(cfnService(stack, "Worker", { desiredCount: undefined }), { onReplacement: "Minimum" });
    name(scaled(stack, "Controlled", { deploymentController: { type: "CODE_DEPLOY" } }), {});
  },
  nestedStacks(stack) {
    const cluster = new ecs.Cluster(stack, "Cluster");
    const child = new cdk.NestedStack(stack, "App");
    autoscale(fargateService(child, "Web", cluster, { desiredCount: 4 }));
    const grandchild = new cdk.NestedStack(child, "Api");
    autoscale(fargateService(grandchild, "Api", cluster, { desiredCount: number(stack, "Count", 3) }));
  },
  stage(stack) {
    const stage = new cdk.Stage(stack.node.root, "Prod", { env: { account: "123456789012", region: "eu-west-1" } });
    const cluster = new ecs.Cluster(new cdk.Stack(stage, "Base"), "Cluster");
    autoscale(fargateService(new cdk.Stack(stage, "Shop"), "Web", cluster, { desiredCount: 4 }));
    scaled(stack, "Outside");
  },
  tokens(stack) {
    const cluster = new ecs.Cluster(stack, "Cluster");
    const sizes = new cdk.CfnMapping(stack, "Sizes", { mapping: { "us-east-1": { Max: 50 } } });
    const web = fargateService(stack, "Web", cluster, { desiredCount: number(stack, "Count", 4) });
    autoscale(web, { minCapacity: number(stack, "Min", 2), maxCapacity: cdk.Token.asNumber(sizes.findInMap(cdk.Aws.REGION, "Max")) });
    scaled(stack, "Lazy", { desiredCount: cdk.Lazy.number({ produce: () => 6 }) });
    scaled(stack, "Forked", { desiredCount: cdk.Token.asNumber(either(condition(stack, "Big"), 8, cdk.Aws.NO_VALUE)) });

    const sized = cfnService(stack, "Sized");
    const sizer = new cdk.CustomResource(stack, "Sizer", { serviceToken: cdk.Fn.importValue("sizer"), properties: { Service: sized.ref } });
    cfnTarget(stack, "SizedTarget", `service/prod/${sized.attrName}`, { maxCapacity: cdk.Token.asNumber(sizer.getAtt("Max")) });
  },
  conditions(stack) {
    const [on, busy, blue] = ["On", "Busy", "IsBlue"].map((id) => condition(stack, id));
    const target = (id, service, props) => cfnTarget(stack, id, `service/prod/${service.attrName}`, props);
    only(on, target("BothTarget", only(on, cfnService(stack, "Both"))));
    only(busy, target("WebTarget", cfnService(stack, "Web")));
    only(busy, target("ApiTarget", only(on, cfnService(stack, "Api"))));

    const twice = cfnService(stack, "Twice", { desiredCount: cdk.Token.asNumber(either(busy, 9, 3)) });
    only(busy, target("BusyTarget", twice, { minCapacity: 9 }));
    only(on, target("QuietTarget", twice));

    const green = new cdk.CfnCondition(stack, "IsGreen", { expression: cdk.Fn.conditionNot(blue) });
    const twins = [only(blue, cfnService(stack, "Blue")), only(green, cfnService(stack, "Green"))];
    cfnTarget(stack, "TwinTarget", `service/prod/${either(blue, twins[0].attrName, twins[1].attrName)}`);
  },
  dependencies(stack) {
    const queue = new cdk.CfnResource(stack, "Queue", { type: "AWS::SQS::Queue" });
    const [on, busy] = ["On", "Busy"].map((id) => condition(stack, id));
    const both = new cdk.CfnCondition(stack, "Both", { expression: cdk.Fn.conditionAnd(on, busy) });
    const named = (id) => [cfnService(stack, id, { serviceName: id }), cfnTarget(stack, `${id}Target`, `service/prod/${id}`)];

    named("Listed")[1].addDependency(queue);
    named("Texted")[1].addOverride("DependsOn", "Queue");
    named("Stated")[1].addOverride("DependsOn", ["StatedHandoff"]);
    const [follower, leader] = named("Circular");
    follower.addDependency(leader);
    only(on, named("Optional")[0]);
    const [wide, narrow] = named("Narrow");
    only(on, wide);
    only(both, narrow);
  },
  zero(stack, name) {
    const cluster = new ecs.Cluster(stack, "Cluster");
    autoscale(fargateService(stack, "Web", cluster, { desiredCount: 0 }), { minCapacity: 0 });
    const counts = new cdk.CfnMapping(stack, "Counts", { mapping: { "us-east-1": { Web: 4 }, "us-west-2": { Web: 0 } } });
    scaled(stack, "Mapped", { desiredCount: cdk.Token.asNumber(counts.findInMap(cdk.Aws.REGION, "Web")) });
    scaled(stack, "Secret", { desiredCount: number(stack, "Count", 0), tags: [{ key: "a", value: "{{resolve:ssm-secure:a}}" }] });
    name(scaled(stack, "Stated", { desiredCount: 0 }), { onReplacement: "Initial", onCountEdit: "Apply" });

    const switched = only(condition(stack, "On"), cfnService(stack, "Switched", { desiredCount: 0, cluster: cluster.clusterName }));
    switched.addDependency(cluster.node.defaultChild);
    only(condition(stack, "Busy"), cfnTarget(stack, "SwitchedTarget", `service/prod/${switched.attrName}`));
    scaled(stack, "Running");
    scaled(stack, "Pointed", { desiredCount: number(stack, "WithPoint", "0.0") });
    scaled(stack, "Blank", { desiredCount: number(stack, "Empty", "") });
  },
  importedCluster(stack) {
    const vpc = ec2.Vpc.fromVpcAttributes(stack, "Vpc", { vpcId: "vpc-1", availabilityZones: ["a"], privateSubnetIds: ["subnet-1"] });
    const byName = ecs.Cluster.fromClusterAttributes(stack, "ByName", { vpc, clusterName: "prod" });
    const byExport = ecs.Cluster.fromClusterAttributes(stack, "ByExport", { vpc, clusterName: cdk.Fn.importValue("cluster") });
    autoscale(fargateService(stack, "Web", byName, { desiredCount: 4 }));
    autoscale(fargateService(stack, "Api", byExport, { desiredCount: 4 }));
  },
  secrets(stack) {
    scaled(stack, "Web", { cluster: cdk.SecretValue.secretsManager("cluster").unsafeUnwrap() });
    const target = stack.node.findChild("WebTarget");
    target.addPropertyOverride("MinCapacity", "{{resolve:ssm:minimum}}");
    target.addPropertyOverride("MaxCapacity", either(condition(stack, "Big"), "{{resolve:ssm-secure:maximum}}", 9));
  },
};

function nameInMetadata(service, props) {
  const capitalized = Object.entries(props).map(([key, value]) => [key[0].toUpperCase() + key.slice(1), value]);
  service.addMetadata("Headcount", Object.fromEntries(capitalized));
}

for (const [name, build] of Object.entries(APPS)) {
  const withPackage = newApp(path.join(process.argv[2], name, "package"));
  Headcount.protect(withPackage);
  build(new cdk.Stack(withPackage, "Shop"), Headcount.protect);
  withPackage.synth();

  const withMetadata = newApp(path.join(process.argv[2], name, "metadata"));
  build(new cdk.Stack(withMetadata, "Shop"), nameInMetadata);
  withMetadata.synth();
}
