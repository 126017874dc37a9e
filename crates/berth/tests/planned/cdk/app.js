// Prints the template of one node group. INSTANCE_TYPE and MONITORING each make one change.

import { App, aws_ec2 as ec2, aws_eks as eks, Fn, aws_iam as iam, Stack } from "aws-cdk-lib";

const app = new App({ analyticsReporting: false });
const stack = new Stack(app, "Nodes");

const vpc = ec2.Vpc.fromVpcAttributes(stack, "Vpc", {
  vpcId: "vpc-0000000a",
  availabilityZones: ["eu-west-1a", "eu-west-1b", "eu-west-1c"],
  privateSubnetIds: ["subnet-0000000a", "subnet-0000000b", "subnet-0000000c"],
});

const template = new ec2.CfnLaunchTemplate(stack, "Template", {
  launchTemplateData: {
    monitoring: { enabled: process.env.MONITORING === "true" },
    // An invented secret, which berth must never print.
    userData: Fn.base64("TOKEN=hush-hush"),
  },
});

new eks.Nodegroup(stack, "General", {
  cluster: eks.Cluster.fromClusterAttributes(stack, "Cluster", { clusterName: "shop", vpc }),
  nodegroupName: "general",
  nodeRole: iam.Role.fromRoleArn(stack, "Role", "arn:aws:iam::111122223333:role/nodes"),
  instanceTypes: [new ec2.InstanceType(process.env.INSTANCE_TYPE ?? "m6i.xlarge")],
  labels: { role: "general" },
  launchTemplateSpec: { id: template.ref, version: template.attrLatestVersionNumber },
  desiredSize: 3,
  maxSize: 6,
  minSize: 3,
});

console.log(JSON.stringify(app.synth().getStackByName("Nodes").template, null, 1));
