AWSTemplateFormatVersion: "2010-09-09"
Description: A service whose parameters make the edits that the checks of AWS need.

Parameters:
  VpcId: {Type: "AWS::EC2::VPC::Id"}
  Subnets: {Type: "List<AWS::EC2::Subnet::Id>"}
  Image: {Type: String, Default: "nginx:stable"}
  Count: {Type: String, Default: wired, AllowedValues: [wired, "0", "1"]}
  Name: {Type: String, Default: first}
  Launch: {Type: String, Default: FARGATE, AllowedValues: [FARGATE, EC2, provider]}
  ClusterAs: {Type: String, Default: name, AllowedValues: [name, arn]}
  Scheduling: {Type: String, Default: omitted, AllowedValues: [omitted, REPLICA]}
  Controller: {Type: String, Default: ECS, AllowedValues: [ECS, CODE_DEPLOY]}
  Strategy: {Type: String, Default: ROLLING, AllowedValues: [ROLLING, BLUE_GREEN]}
  BreakerRollsBack: {Type: String, Default: "false", AllowedValues: ["true", "false"]}
  Wakes: {Type: String, Default: on-change, AllowedValues: [on-change, every-deploy]}
  HeadcountRefresh: {Type: "AWS::SSM::Parameter::Value<String>", Default: /headcount/refresh}
  Unrelated: {Type: Number, Default: 0}

Conditions:
  Refreshed: !Equals [!Ref Wakes, every-deploy]
  Wired: !Equals [!Ref Count, wired]
  CountIsOne: !Equals [!Ref Count, "1"]
  OnEC2: !Equals [!Ref Launch, EC2]
  ByProvider: !Equals [!Ref Launch, provider]
  ByArn: !Equals [!Ref ClusterAs, arn]
  Replica: !Equals [!Ref Scheduling, REPLICA]
  CodeDeploy: !Equals [!Ref Controller, CODE_DEPLOY]

Resources:
  Cluster:
    Type: AWS::ECS::Cluster
    Properties:
      CapacityProviders: [FARGATE]

  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE, EC2]
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "512"
      ContainerDefinitions:
        - {Name: web, Image: !Ref Image, PortMappings: [{ContainerPort: 80}]}

  # What a pipeline releases outside the stack.
  Release:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "512"
      ContainerDefinitions:
        - {Name: web, Image: "nginx:alpine"}

  Queue:
    Type: AWS::SQS::Queue
    Properties: {DelaySeconds: !Ref Unrelated}

  Keeper:
    Type: Custom::DesiredCount
    Condition: Wired
    Properties:
      ServiceToken: !ImportValue headcount-ServiceToken
      ServiceTimeout: 600
      ServiceLogicalId: Service
      InitialDesiredCount: 2
      Refresh: !If [Refreshed, !Ref HeadcountRefresh, !Ref AWS::NoValue]
      Service: {Cluster: !Ref Cluster, ServiceName: !Ref Name, TaskDefinition: !Ref Task}

  Service:
    Type: AWS::ECS::Service
    Metadata:
      After: !If [CodeDeploy, !Ref Listener, none] # DependsOn cannot be conditional
    Properties:
      DesiredCount: !If [Wired, !GetAtt Keeper.DesiredCount, !If [CountIsOne, 1, 0]]
      ServiceName: !If [Wired, !Ref Name, !Ref AWS::NoValue]
      Cluster: !If [ByArn, !GetAtt Cluster.Arn, !Ref Cluster]
      TaskDefinition: !Ref Task
      LaunchType: !If [ByProvider, !Ref AWS::NoValue, !If [OnEC2, EC2, FARGATE]]
      CapacityProviderStrategy: !If [ByProvider, [{CapacityProvider: FARGATE, Weight: 1}], !Ref AWS::NoValue]
      SchedulingStrategy: !If [Replica, REPLICA, !Ref AWS::NoValue]
      DeploymentController: {Type: !Ref Controller}
      DeploymentConfiguration: !If
        - CodeDeploy
        - !Ref AWS::NoValue
        - {Strategy: !Ref Strategy, DeploymentCircuitBreaker: {Enable: true, Rollback: !Ref BreakerRollsBack}}
      LoadBalancers: !If [CodeDeploy, [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref TargetGroup}], !Ref AWS::NoValue]
      NetworkConfiguration:
        AwsvpcConfiguration: {AssignPublicIp: !If [OnEC2, DISABLED, ENABLED], Subnets: !Ref Subnets}

  # A CODE_DEPLOY service must have a load balancer. It shares the VPC's default security group with the tasks.
  LoadBalancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Condition: CodeDeploy
    Properties: {Scheme: internal, Subnets: !Ref Subnets}

  TargetGroup:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Condition: CodeDeploy
    Properties: {VpcId: !Ref VpcId, TargetType: ip, Protocol: HTTP, Port: 80}

  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Condition: CodeDeploy
    Properties:
      LoadBalancerArn: !Ref LoadBalancer
      Protocol: HTTP
      Port: 80
      DefaultActions: [{Type: forward, TargetGroupArn: !Ref TargetGroup}]
