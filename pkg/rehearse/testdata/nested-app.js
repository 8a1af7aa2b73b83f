// @ts-check
// A service two nested stacks down, whose cluster and network are the root's.
const cdk = require("aws-cdk-lib");
const ec2 = require("aws-cdk-lib/aws-ec2");
const ecs = require("aws-cdk-lib/aws-ecs");

const app = new cdk.App({ analyticsReporting: false });
const root = new cdk.Stack(app, "Shop");
const cluster = new ecs.Cluster(root, "Cluster", { vpc: new ec2.Vpc(root, "Vpc", { natGateways: 0 }) });

const api = new cdk.NestedStack(new cdk.NestedStack(root, "App"), "Api");
const taskDefinition = new ecs.FargateTaskDefinition(api, "Task");
taskDefinition.addContainer("web", { image: ecs.ContainerImage.fromRegistry("nginx:stable") });
new ecs.FargateService(api, "Web", { cluster, taskDefinition, desiredCount: 4, assignPublicIp: true, minHealthyPercent: 100 })
  .autoScaleTaskCount({ minCapacity: 2, maxCapacity: 50 });

app.synth();
