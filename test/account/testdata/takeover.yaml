Description: A service that scales in when it is idle, for the checks of a rename and of an unhealthy replacement

Transform: Headcount

Parameters:
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
  Name:
    Type: String
    Default: ""
  HealthCheck:
    Type: String
    Default: test -f /tmp/warm
  Work:
    Type: String
    Default: yes >/dev/null

Conditions:
  HasName: !Not [!Equals [!Ref Name, ""]]

Resources:
  Cluster:
    Type: AWS::ECS::Cluster
  WebTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "512"
      ContainerDefinitions:
        - Name: web
          Image: nginx:stable
          # It is healthy only after four minutes, by when an idle service's alarm has fired.
          Command: [sh, -c, !Sub "(sleep 240; touch /tmp/warm) & ${Work}"]
          HealthCheck:
            Command: [CMD-SHELL, !Ref HealthCheck]
            StartPeriod: 300
  Web:
    Type: AWS::ECS::Service
    Metadata:
      Headcount:
        Wiring: Handoff
        OnReplacement: Live
    Properties:
      ServiceName: !If [HasName, !Ref Name, !Ref AWS::NoValue]
      Cluster: !Ref Cluster
      TaskDefinition: !Ref WebTask
      LaunchType: FARGATE
      DesiredCount: 2
      NetworkConfiguration:
        AwsvpcConfiguration:
          AssignPublicIp: ENABLED
          Subnets: !Ref Subnets
  WebScaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/${Cluster}/${Web.Name}
      MinCapacity: 2
      MaxCapacity: 6
  WebScaleIn:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      PolicyName: scale-in
      PolicyType: StepScaling
      ScalingTargetId: !Ref WebScaling
      StepScalingPolicyConfiguration:
        AdjustmentType: ChangeInCapacity
        Cooldown: 900 # long enough for the task that the handoff starts again to warm up
        StepAdjustments:
          - {MetricIntervalUpperBound: 0, ScalingAdjustment: -1}
  WebIsIdle:
    Type: AWS::CloudWatch::Alarm
    Properties:
      Namespace: AWS/ECS
      MetricName: CPUUtilization
      Dimensions:
        - {Name: ClusterName, Value: !Ref Cluster}
        - {Name: ServiceName, Value: !GetAtt Web.Name}
      Statistic: Average
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: LessThanThreshold
      Threshold: 20
      AlarmActions: [!Ref WebScaleIn]
