AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: >-
  Headcount keeps ECS task counts right through CloudFormation deploys.
  Deploy this stack once in each account and region.

Parameters:
  Clusters:
    Type: CommaDelimitedList
    Default: "*"
    Description: Names of the ECS clusters whose services the provider may read and raise. A name may hold *.
  ReadOnly:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: With true the provider cannot write. The rollback guard then only logs, and a handoff that must raise a service fails.
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Description: How long to keep the two functions' logs.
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
  CanWrite: !Equals [!Ref ReadOnly, "false"]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopic, ""]]
  HasPermissionsBoundary: !Equals [!Select [0, !Split [":", !Ref PermissionsBoundary]], arn]

Globals:
  Function:
    Runtime: provided.al2023
    Architectures: [arm64]
    Handler: bootstrap
    MemorySize: 256

Resources:
  # Users' stacks store this function's ARN, and CloudFormation never lets a ServiceToken
  # change. Its logical id and its name must stay as they are in every release.
  ResourceFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      FunctionName: headcount-resource
      Description: Custom::DesiredCount and Custom::DesiredCountHandoff
      CodeUri: .
      Timeout: 900 # for the rollback guard's watch
      Role: !GetAtt ResourceRole.Arn
      LoggingConfig:
        LogGroup: !Ref ResourceLogGroup
      Environment:
        Variables:
          HEADCOUNT_READ_ONLY: !Ref ReadOnly
          # Spelled out, since the state machine refers to this function.
          HEADCOUNT_STATE_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:headcount-wait

  ResourceLogGroup:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: /aws/lambda/headcount-resource
      RetentionInDays: !Ref LogRetentionDays

  ResourceRole:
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
                Resource: !GetAtt ResourceLogGroup.Arn
              - Sid: ReadStacks
                Effect: Allow
                Action:
                  - cloudformation:DescribeStackEvents
                  - cloudformation:DescribeStackResource
                  - cloudformation:DescribeStacks
                  - cloudformation:GetTemplate
                  - cloudformation:ListStackResources
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/*
              - Sid: Services
                Effect: Allow
                Action:
                  - ecs:DescribeServices
                  - !If [CanWrite, ecs:UpdateService, !Ref AWS::NoValue]
                # A short service ARN names no cluster, so the condition does the narrowing.
                Resource: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service/*
                Condition:
                  ArnLike:
                    ecs:cluster: !Split
                      - ","
                      - !Sub
                        - arn:*:ecs:*:*:cluster/${Names}
                        - Names: !Join [",arn:*:ecs:*:*:cluster/", !Ref Clusters]
              - Sid: ReadTargetsAndTaskDefinitions
                Effect: Allow
                Action: [application-autoscaling:DescribeScalableTargets, ecs:DescribeTaskDefinition]
                Resource: "*" # these actions take no other
              - Sid: StartWaits
                Effect: Allow
                Action: states:StartExecution
                Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:headcount-wait
              - Sid: RenewRefreshParameter
                Effect: Allow
                Action: [ssm:GetParameter, ssm:PutParameter]
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${RefreshParameter}

  # A handoff's wait, which would otherwise hold a Lambda execution. The function decides
  # everything: each of its replies is the next state. That holds the request's response URL,
  # so this state machine keeps no log.
  WaitStateMachine:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      StateMachineName: headcount-wait
      RoleArn: !GetAtt WaitRole.Arn
      DefinitionSubstitutions:
        Function: !GetAtt ResourceFunction.Arn
      Definition:
        Comment: Asks Headcount again and again whether a new ECS service's tasks serve
        TimeoutSeconds: 3900 # the function ends every wait within the hour
        StartAt: Pause
        States:
          Pause:
            Type: Wait
            SecondsPath: $.Pause
            Next: Check
          Check:
            Type: Task
            Resource: ${Function}
            TimeoutSeconds: 90
            Retry:
              - ErrorEquals: [Lambda.TooManyRequestsException]
                IntervalSeconds: 2
                MaxDelaySeconds: 20
                JitterStrategy: FULL
                MaxAttempts: 360
              - ErrorEquals: [States.ALL]
                IntervalSeconds: 2
                MaxAttempts: 3
            Catch:
              - ErrorEquals: [States.ALL]
                ResultPath: $.Failure
                Next: AnswerFailed
            Next: IsDone
          IsDone:
            Type: Choice
            Choices:
              - Variable: $.Done
                BooleanEquals: true
                Next: Answered
            Default: Pause
          Answered:
            Type: Succeed
          AnswerFailed:
            Type: Task
            Resource: ${Function}
            TimeoutSeconds: 90
            Retry:
              - ErrorEquals: [States.ALL]
                IntervalSeconds: 2
                MaxAttempts: 5
            Next: Failed
          Failed:
            Type: Fail
            Error: Headcount.CheckFailed
            Cause: The function kept failing. Its log says why.

  WaitRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: states.amazonaws.com
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
      PermissionsBoundary: !If [HasPermissionsBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      Policies:
        - PolicyName: headcount
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: Check
                Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt ResourceFunction.Arn

  # An execution that is stopped or times out runs no further state, and one that fails may not
  # have answered. The function then answers FAILED. CloudFormation takes only the first answer.
  BrokenWaitRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Has Headcount answer CloudFormation when a wait ends badly
      EventPattern:
        source: [aws.states]
        detail-type: [Step Functions Execution Status Change]
        detail:
          stateMachineArn: [!Ref WaitStateMachine]
          status: [ABORTED, FAILED, TIMED_OUT]
      Targets:
        - Id: function
          Arn: !GetAtt ResourceFunction.Arn
          InputPath: $.detail

  BrokenWaitPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ResourceFunction
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt BrokenWaitRule.Arn

  # The function gives this parameter a new value after each deploy that used it. Never edit
  # this resource: an update would put the first value back, which some stack may still hold.
  RefreshParameter:
    Type: AWS::SSM::Parameter
    Properties:
      Name: /headcount/refresh
      Description: Wakes Custom::DesiredCount on every deploy. Headcount keeps changing its value.
      Type: String
      Value: headcount-refresh-0

  # A FAILED decision is an error too, but it fails a deploy, so somebody already knows.
  UnseenErrorFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref ResourceLogGroup
      FilterPattern: '{ $.level = "ERROR" && ($.msg = "guard" || $.msg = "undelivered" || $.msg = "refresh" || $.msg = "wait") }'
      MetricTransformations:
        - MetricNamespace: Headcount
          MetricName: UnseenErrors
          MetricValue: "1"

  Alarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Headcount could not restore a service's count after a rollback, deliver an answer to CloudFormation,
        renew /headcount/refresh, or run a wait in the state machine headcount-wait. Find the ERROR line in
        the log group /aws/lambda/headcount-resource, and check the count of the service that it names.
      Metrics:
        - Id: all
          Expression: SUM(METRICS())
        - Id: logged
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: Headcount
              MetricName: UnseenErrors
        - Id: failed
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/States
              MetricName: ExecutionsFailed
              Dimensions: [{Name: StateMachineArn, Value: !Ref WaitStateMachine}]
        - Id: timedOut
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/States
              MetricName: ExecutionsTimedOut
              Dimensions: [{Name: StateMachineArn, Value: !Ref WaitStateMachine}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], !Ref AWS::NoValue]

  Macro:
    Type: AWS::CloudFormation::Macro
    Properties:
      Name: Headcount
      Description: Wires each autoscaled ECS service to Headcount
      FunctionName: !GetAtt MacroFunction.Arn

  MacroFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      FunctionName: headcount-macro
      Description: "Transform: Headcount"
      CodeUri: .
      Timeout: 30
      Role: !GetAtt MacroRole.Arn
      LoggingConfig:
        LogGroup: !Ref MacroLogGroup

  MacroLogGroup:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: /aws/lambda/headcount-macro
      RetentionInDays: !Ref LogRetentionDays

  MacroRole:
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
                Resource: !GetAtt MacroLogGroup.Arn

Outputs:
  ServiceToken:
    Description: The ServiceToken of Custom::DesiredCount and Custom::DesiredCountHandoff
    Value: !GetAtt ResourceFunction.Arn
    Export:
      Name: headcount-ServiceToken
  Features:
    Description: What headcount plan may count on
    Value: find-predecessor
