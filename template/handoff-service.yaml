AWSTemplateFormatVersion: "2010-09-09"
Description: An autoscaled Fargate worker with no stored count, wired to a Headcount handoff by hand.

Parameters:
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Public subnets.
  Image:
    Type: String
    Default: nginx:stable

Resources:
  Worker:
    Type: AWS::ECS::Service
    Properties:
      # No DesiredCount, so no update, stack tag or rollback can touch the live count.
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      LaunchType: FARGATE
      DeploymentConfiguration:
        DeploymentCircuitBreaker: {Enable: true, Rollback: true}
      NetworkConfiguration:
        AwsvpcConfiguration:
          AssignPublicIp: ENABLED
          Subnets: !Ref Subnets

  # Runs after the service. It raises a new one, and keeps the old one until the tasks run.
  WorkerHandoff:
    Type: Custom::DesiredCountHandoff
    Properties:
      ServiceToken: !ImportValue headcount-ServiceToken
      ServiceTimeout: 3600
      ServiceArn: !Ref Worker
      Cluster: !Ref Cluster
      InitialDesiredCount: 4
      MinCapacity: 2
      MaxCapacity: 50
      OnReplacement: Live
      OnCountEdit: Apply

  WorkerScaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    DependsOn: WorkerHandoff # so that autoscaling cannot scale in a service that is still starting
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/${Cluster}/${Worker.Name}
      MinCapacity: 2
      MaxCapacity: 50

  WorkerCpuPolicy:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      PolicyName: cpu
      PolicyType: TargetTrackingScaling
      ScalingTargetId: !Ref WorkerScaling
      TargetTrackingScalingPolicyConfiguration:
        TargetValue: 60
        PredefinedMetricSpecification:
          PredefinedMetricType: ECSServiceAverageCPUUtilization

  Cluster:
    Type: AWS::ECS::Cluster

  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "512"
      ContainerDefinitions:
        - Name: worker
          Image: !Ref Image
