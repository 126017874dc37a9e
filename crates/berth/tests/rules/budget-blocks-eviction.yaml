# Its only replica.
apiVersion: apps/v1
kind: Deployment
metadata: {name: sole}
spec:
  replicas: 1
  selector: {matchLabels: {app: sole}}
  template:
    metadata: {labels: {app: sole}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: sole}
spec:
  selector: {matchLabels: {app: sole}}
  minAvailable: 1 #~ error
---
# 90% of 7 is 7.
apiVersion: apps/v1
kind: Deployment
metadata: {name: rounds}
spec:
  replicas: 7
  selector: {matchLabels: {app: rounds}}
  template:
    metadata: {labels: {app: rounds}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: rounds}
spec:
  selector: {matchLabels: {app: rounds}}
  minAvailable: 90% #~ error
---
# It allows none.
apiVersion: apps/v1
kind: Deployment
metadata: {name: zero}
spec:
  replicas: 3
  selector: {matchLabels: {app: zero}}
  template:
    metadata: {labels: {app: zero}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: zero}
spec:
  selector: {matchLabels: {app: zero}}
  maxUnavailable: 0 #~ error
---
# At its minimum.
apiVersion: apps/v1
kind: Deployment
metadata: {name: shrinks}
spec:
  selector: {matchLabels: {app: shrinks}}
  template:
    metadata: {labels: {app: shrinks}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shrinks}
spec:
  selector: {matchLabels: {app: shrinks}}
  minAvailable: 2 #~ error
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shrinks}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shrinks}, minReplicas: 2, maxReplicas: 9}
---
# It also selects a CronJob's pods.
apiVersion: apps/v1
kind: Deployment
metadata: {name: with-job}
spec:
  replicas: 3
  selector: {matchLabels: {app: with-job}}
  template:
    metadata: {labels: {app: with-job}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: with-job}
spec:
  selector: {matchLabels: {app: with-job}}
  maxUnavailable: 1 #~ error
---
# Its pods have the same label.
apiVersion: batch/v1
kind: CronJob
metadata: {name: with-job}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        metadata: {labels: {app: with-job}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: main}]
---
# It has no scale.
apiVersion: v1
kind: Pod
metadata: {name: bare, labels: {app: bare}}
spec: {containers: [{name: main, image: main}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: bare}
spec:
  selector: {matchLabels: {app: bare}}
  maxUnavailable: 1 #~ error
---
# Whatever it selects.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: elsewhere}
spec:
  selector: {matchLabels: {app: elsewhere}}
  minAvailable: 100% #~ error
---
# 1% of 7 is 1.
apiVersion: apps/v1
kind: Deployment
metadata: {name: small-share}
spec:
  replicas: 7
  selector: {matchLabels: {app: small-share}}
  template:
    metadata: {labels: {app: small-share}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: small-share}
spec:
  selector: {matchLabels: {app: small-share}}
  maxUnavailable: 1%
---
# Its autoscaler keeps three.
apiVersion: apps/v1
kind: Deployment
metadata: {name: grows}
spec:
  selector: {matchLabels: {app: grows}}
  template:
    metadata: {labels: {app: grows}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: grows}
spec:
  selector: {matchLabels: {app: grows}}
  minAvailable: 2
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: grows}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: grows}, minReplicas: 3, maxReplicas: 9}
---
# A drain never asks.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  maxUnavailable: 0
---
# Its pods may be many.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: unknown}
spec:
  selector: {matchLabels: {app: unknown}}
  minAvailable: 3
