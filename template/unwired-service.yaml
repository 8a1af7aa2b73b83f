AWSTemplateFormatVersion: "2010-09-09"
Description: An autoscaled Fargate worker without Headcount. Any update sets its count back to 2.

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
      DesiredCount: 2
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      LaunchType: FARGATE
      DeploymentConfiguration:
        DeploymentCircuitBreaker: {Enable: true, Rollback: true}
      NetworkConfiguration:
        AwsvpcConfiguration:
          AssignPublicIp: ENABLED
          Subnets: !Ref Subnets

  WorkerScaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/${Cluster}/${Worker.Name}
      MinCapacity: 2
      MaxCapacity: 100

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
