Parameters:
  Image:
    Type: String
    Default: shop:1
Resources:
  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: prod
      ServiceName: web
      TaskDefinition: !Ref Image
      DesiredCount: 2 # the first guess
  Scaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/prod/${Web.Name}
      MinCapacity: 2
      MaxCapacity: 100
