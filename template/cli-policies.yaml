Description: >-
  What headcount plan and headcount audit need. Both only read.
  You can narrow ssm:GetParameter to the parameters that your templates name.

Resources:
  # The first six actions are always needed.
  PlanPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Resource: "*"
            Action:
              - cloudformation:DescribeStacks
              - cloudformation:DescribeStackEvents
              - cloudformation:GetTemplate
              - cloudformation:ListStackResources
              - ecs:DescribeServices
              - application-autoscaling:DescribeScalableTargets
              - application-autoscaling:DescribeScalingPolicies
              - application-autoscaling:DescribeScheduledActions
              - cloudformation:ListExports
              - cloudformation:ListImports
              - ecs:DescribeTaskDefinition
              - ecs:ListContainerInstances
              - ecs:DescribeContainerInstances
              - ecs:DescribeClusters # optional
              - ssm:GetParameter
              - cloudformation:DescribeType # optional: prevents false alarms
              - cloudformation:DescribeChangeSet
              - s3:GetObject # on your templates' bucket; GetObjectVersion for a versionId

  AuditPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Resource: "*"
            Action:
              - application-autoscaling:DescribeScalableTargets
              - cloudformation:DescribeStackEvents
              - cloudformation:DescribeStackResources
              - cloudformation:DescribeStacks
              - cloudformation:GetTemplate
              - cloudformation:ListExports
              - cloudformation:ListStackResources
              - cloudformation:ListStacks # DescribeStacks needs it to describe them all
              - ecs:DescribeServices
              - ecs:ListClusters
              - ecs:ListServices
              - ssm:GetParameter
