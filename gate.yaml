AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: >-
  Headcount's gate, a CloudFormation Hook that stops a deploy which would reset an ECS service's task count.
  Deploy this stack once in each account and region.

Parameters:
  Mode:
    Type: String
    Default: Warn
    AllowedValues: [Warn, Enforce]
    Description: With Warn a deploy that the gate refuses goes ahead, and has the message in its events. With Enforce it stops.
  ExcludedStacks:
    Type: CommaDelimitedList
    Default: ""
    Description: Names of stacks that the gate never sees. A name may hold *. Do not list this stack or the provider's, which are always excluded.
  ExcludedRoles:
    Type: CommaDelimitedList
    Default: ""
    Description: Names of service roles, each with its path, whose stacks the gate never sees. A name may hold *.
  TemplateBuckets:
    Type: CommaDelimitedList
    Default: ""
    Description: Names of the buckets in which the gate may read the templates of nested stacks. A name may hold *.
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Description: How long to keep the function's log.
  AlarmTopic:
    Type: String
    Default: ""
    AllowedPattern: (arn:[^:]+:sns:[^:]+:\d{12}:.+)?
    ConstraintDescription: must be the ARN of an SNS topic, or empty
    Description: The ARN of an SNS topic in this region that receives the alarm. Optional.
  PermissionsBoundary:
    Type: String
    Default: ""
    AllowedPattern: (arn:[^:]+:iam::[^:]+:policy/.+)?
    ConstraintDescription: must be the ARN of an IAM policy, or empty
    Description: The ARN of a policy to set as the permissions boundary of every role. Optional.

Conditions:
  Enforces: !Equals [!Ref Mode, Enforce]
  ExcludesStacks: !Not [!Equals [!Join ["", !Ref ExcludedStacks], ""]]
  ExcludesRoles: !Not [!Equals [!Join ["", !Ref ExcludedRoles], ""]]
  HasTemplateBuckets: !Not [!Equals [!Join ["", !Ref TemplateBuckets], ""]]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopic, ""]]
  HasPermissionsBoundary: !Equals [!Select [0, !Split [":", !Ref PermissionsBoundary]], arn]

Resources:
  # It has no filter on actions: a change set's only action is CREATE, and a stack's that matters is UPDATE.
  Hook:
    Type: AWS::CloudFormation::LambdaHook
    Properties:
      Alias: Headcount::ECS::Gate
      LambdaFunction: !GetAtt GateFunction.Arn
      ExecutionRole: !GetAtt HookRole.Arn
      HookStatus: ENABLED
      FailureMode: !If [Enforces, FAIL, WARN]
      TargetOperations: [STACK, CHANGE_SET]
      StackFilters:
        FilteringCriteria: ALL
        StackNames:
          # So that even a broken function cannot stop its own repair or removal, or the provider's.
          Exclude: !Split
            - ","
            - !Sub
              - ${AWS::StackName},headcount,StackSet-headcount-*${Others}
              - Others: !If [ExcludesStacks, !Sub [",${Names}", {Names: !Join [",", !Ref ExcludedStacks]}], ""]
        StackRoles: !If
          - ExcludesRoles
          - Exclude: !Split
              - ","
              - !Sub
                - arn:*:iam::*:role/${Names}
                - Names: !Join [",arn:*:iam::*:role/", !Ref ExcludedRoles]
          - !Ref AWS::NoValue

  HookRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: hooks.cloudformation.amazonaws.com
            Action: sts:AssumeRole
      PermissionsBoundary: !If [HasPermissionsBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      Policies:
        - PolicyName: headcount
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: Ask
                Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt GateFunction.Arn

  GateFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      FunctionName: headcount-gate
      Description: Forecasts each deploy's ECS task counts, for the hook Headcount::ECS::Gate
      CodeUri: .
      Runtime: provided.al2023
      Architectures: [arm64]
      Handler: bootstrap
      MemorySize: 1024 # for the share of a CPU that comes with it
      Timeout: 30
      Role: !GetAtt GateRole.Arn
      LoggingConfig:
        LogGroup: !Ref GateLogGroup
      Environment:
        Variables:
          HEADCOUNT_TEMPLATE_BUCKETS: !Join [",", !Ref TemplateBuckets]

  GateLogGroup:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: /aws/lambda/headcount-gate
      RetentionInDays: !Ref LogRetentionDays

  GateRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole
      PermissionsBoundary: !If [HasPermissionsBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      Policies:
        - PolicyName: headcount
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: Log
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt GateLogGroup.Arn
              - Sid: Read
                Effect: Allow
                Action:
                  - application-autoscaling:DescribeScalableTargets
                  - application-autoscaling:DescribeScalingPolicies
                  - application-autoscaling:DescribeScheduledActions
                  - cloudformation:DescribeChangeSet
                  - cloudformation:DescribeStackEvents
                  - cloudformation:DescribeStacks
                  - cloudformation:DescribeType
                  - cloudformation:GetTemplate
                  - cloudformation:ListExports
                  - cloudformation:ListStackResources
                  - ecs:DescribeClusters
                  - ecs:DescribeContainerInstances
                  - ecs:DescribeServices
                  - ecs:DescribeTaskDefinition
                  - ecs:ListContainerInstances
                  - ssm:GetParameter
                Resource: "*"
              # The gate never asks for a SecureString's text. Without this, the key aws/ssm would let its role have it.
              - Sid: NoSecureStrings
                Effect: Deny
                Action: kms:Decrypt
                Resource: "*"
                Condition:
                  StringLike:
                    kms:ViaService: ssm.*
              - !If
                - HasTemplateBuckets
                - Sid: ReadTemplates
                  Effect: Allow
                  Action: [s3:GetObject, s3:GetObjectVersion]
                  Resource: !Split
                    - ","
                    - !Sub
                      - arn:*:s3:::${Names}/*
                      - Names: !Join ["/*,arn:*:s3:::", !Ref TemplateBuckets]
                - !Ref AWS::NoValue

  UncheckedFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref GateLogGroup
      FilterPattern: '{ $.level = "ERROR" && ($.msg = "verdict") }'
      MetricTransformations:
        - MetricNamespace: Headcount
          MetricName: UncheckedDeploys
          MetricValue: "1"

  Alarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Headcount's gate let a deploy pass unchecked, or its function crashed or was throttled, which may stop deploys.
        Find the ERROR line in the log group /aws/lambda/headcount-gate.
      Metrics:
        - Id: all
          Expression: SUM(METRICS())
        - Id: unchecked
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: Headcount
              MetricName: UncheckedDeploys
        - Id: crashed
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Ref GateFunction}]
        - Id: throttled
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{Name: FunctionName, Value: !Ref GateFunction}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], !Ref AWS::NoValue]

Outputs:
  Mode:
    Description: For headcount audit. Do not import it, or the mode can no longer change.
    Value: !Ref Mode
    Export:
      Name: headcount-GateMode
