// For the Go tests in test/cdk. It writes one assembly for each step of an app's life, under the folder that it is given.
// Given also a step and some code, it writes only the assembly "remedied": that step with the code added.

const path = require("node:path");
const vm = require("node:vm");
const cdk = require("aws-cdk-lib");
const ec2 = require("aws-cdk-lib/aws-ec2");
const ecs = require("aws-cdk-lib/aws-ecs");
const { Headcount, OnCountEdit, OnReplacement } = require("headcount-cdk");
const { autoscale, fargateService, fargateTask, newApp } = require("./kit");

function byMacro({ stack, service }) {
  stack.addTransform("Headcount");
  service.node.defaultChild.addMetadata("Headcount", { Wiring: "Handoff", OnReplacement: "Live" });
}

const byAttribute = ({ stack }) => {
  stack.addTransform("Headcount");
  stack.addMetadata("Headcount", { Wiring: "Attribute" });
};
const protect = ({ app }) => Headcount.protect(app);
const release = ({ app }) => Headcount.release(app);
const removeService = ({ stack }) => stack.node.tryRemoveChild("Web");

// plan warns when a service loses its wiring, so the one deploy that means to says so.

const STEPS = {
  unprotected: {},
  unprotectedNewImage: { image: "shop:2" },
  unprotectedRenamed: { id: "Storefront" },
  unprotectedNewName: { props: { serviceName: "web" } },
  macro: { calls: [byMacro] },
  attribute: { calls: [byAttribute] },
  attributeNewImage: { calls: [byAttribute], image: "shop:2" },
  package: { calls: [protect] },
  newImage: { calls: [protect], image: "shop:2" },
  removed: { calls: [protect, removeService] },
  renamed: { calls: [protect], id: "Storefront", image: "shop:2" },
  released: { calls: [release], id: "Storefront", image: "shop:2" },
  newImageAfterRelease: { calls: [release], id: "Storefront", image: "shop:3" },
};

const [folder, stepToRemedy, remedy] = process.argv.slice(2);

function build(name, { calls = [], id = "Web", image = "shop:1", props = {} }) {
  const app = newApp(path.join(folder, name));
  const stack = new cdk.Stack(app, "Shop");
  const cluster = new ecs.Cluster(stack, "Cluster", { vpc: new ec2.Vpc(stack, "Vpc", { natGateways: 0 }) });
  const holder = new cdk.Resource(stack, id);
  const taskDefinition = fargateTask(holder, "Task", image);
  const service = autoscale(fargateService(holder, "Service", cluster, { taskDefinition, desiredCount: 4, assignPublicIp: true, ...props }));
  const constructs = { app, stack, service };
  for (const call of calls) {
    call(constructs);
  }
  return constructs;
}

if (stepToRemedy === undefined) {
  for (const [name, step] of Object.entries(STEPS)) {
    build(name, step).app.synth();
  }
} else {
  const constructs = build("remedied", STEPS[stepToRemedy]);
  vm.runInNewContext(remedy, { ...constructs, Headcount, OnCountEdit, OnReplacement });
  constructs.app.synth();
}
