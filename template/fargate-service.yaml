AWSTemplateFormatVersion: "2010-09-09"
Description: An autoscaled Fargate web service behind a load balancer, wired to Headcount by hand.

Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Public subnets in at least two Availability Zones.
  Image:
    Type: String
    Default: nginx:stable
    Description: An image that serves HTTP on port 80.
  MinTasks:
    Type: Number
    Default: 2
  MaxTasks:
    Type: Number
    Default: 50
  HeadcountRefresh:
    Type: AWS::SSM::Parameter::Value<String>
    Default: /headcount/refresh
    Description: Leave this as it is. Headcount renews the value, so that WebCount runs on every deploy.

Resources:
  # Runs before the service, and answers with the count that this deploy should set.
  WebCount:
    Type: Custom::DesiredCount
    DependsOn: Listener
    Properties:
      ServiceToken: !ImportValue headcount-ServiceToken
      ServiceTimeout: 600
      ServiceLogicalId: Web
      InitialDesiredCount: 4
      MinCapacity: !Ref MinTasks
      MaxCapacity: !Ref MaxTasks
      OnReplacement: Live
      Refresh: !Ref HeadcountRefresh
      # A copy of Web's properties, so that this resource runs whenever they change.
      # `headcount wire -w` brings it up to date, and `headcount wire --check` guards it in CI.
      Service:
        Cluster: !Ref Cluster
        TaskDefinition: !Ref Task
        LaunchType: FARGATE
        HealthCheckGracePeriodSeconds: 30
        DeploymentConfiguration:
          DeploymentCircuitBreaker: {Enable: true, Rollback: true}
        NetworkConfiguration:
          AwsvpcConfiguration:
            AssignPublicIp: ENABLED
            Subnets: !Ref Subnets
            SecurityGroups: [!Ref TaskSecurityGroup]
        LoadBalancers:
          - ContainerName: web
            ContainerPort: 80
            TargetGroupArn: !Ref TargetGroup

  Web:
    Type: AWS::ECS::Service
    DependsOn: Listener # ECS refuses a target group that has no load balancer yet
    Properties:
      DesiredCount: !GetAtt WebCount.DesiredCount
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      LaunchType: FARGATE
      HealthCheckGracePeriodSeconds: 30
      DeploymentConfiguration:
        DeploymentCircuitBreaker: {Enable: true, Rollback: true}
      NetworkConfiguration:
        AwsvpcConfiguration:
          AssignPublicIp: ENABLED
          Subnets: !Ref Subnets
          SecurityGroups: [!Ref TaskSecurityGroup]
      LoadBalancers:
        - ContainerName: web
          ContainerPort: 80
          TargetGroupArn: !Ref TargetGroup

  WebScaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/${Cluster}/${Web.Name}
      MinCapacity: !Ref MinTasks
      MaxCapacity: !Ref MaxTasks

  WebCpuPolicy:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      PolicyName: cpu
      PolicyType: TargetTrackingScaling
      ScalingTargetId: !Ref WebScaling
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
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      ContainerDefinitions:
        - Name: web
          Image: !Ref Image
          PortMappings:
            - ContainerPort: 80
          LogConfiguration:
            LogDriver: awslogs
            Options:
              awslogs-group: !Ref Logs
              awslogs-region: !Ref AWS::Region
              awslogs-stream-prefix: web

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

  ExecutionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: ecs-tasks.amazonaws.com
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy

  TaskSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from the load balancer
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - IpProtocol: tcp
          FromPort: 80
          ToPort: 80
          SourceSecurityGroupId: !Ref LoadBalancerSecurityGroup

  LoadBalancerSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from anywhere
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - IpProtocol: tcp
          FromPort: 80
          ToPort: 80
          CidrIp: 0.0.0.0/0

  LoadBalancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties:
      Subnets: !Ref Subnets
      SecurityGroups: [!Ref LoadBalancerSecurityGroup]

  TargetGroup:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref VpcId
      TargetType: ip
      Protocol: HTTP
      Port: 80
      HealthCheckIntervalSeconds: 10
      HealthyThresholdCount: 2
      TargetGroupAttributes:
        - Key: deregistration_delay.timeout_seconds
          Value: "30"

  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref LoadBalancer
      Protocol: HTTP
      Port: 80
      DefaultActions:
        - Type: forward
          TargetGroupArn: !Ref TargetGroup

Outputs:
  Url:
    Value: !Sub http://${LoadBalancer.DNSName}
  CountReason:
    Description: Why the last deploy set the count that it did.
    Value: !GetAtt WebCount.Reason
