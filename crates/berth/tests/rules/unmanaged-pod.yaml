# Nothing replaces it.
apiVersion: v1
kind: Pod #~ warning
metadata: {name: bare}
spec: {containers: [{name: main, image: main}]}
---
# It has finished.
apiVersion: v1
kind: Pod
metadata: {name: done}
spec: {containers: [{name: main, image: main}]}
status: {phase: Succeeded}
---
# Helm's test.
apiVersion: v1
kind: Pod
metadata: {name: test, annotations: {helm.sh/hook: test}}
spec: {containers: [{name: main, image: main}]}
---
# A static pod.
apiVersion: v1
kind: Pod
metadata: {name: static, annotations: {kubernetes.io/config.mirror: x}}
spec: {containers: [{name: main, image: main}], nodeName: node-a}
---
# It has a controller.
apiVersion: v1
kind: Pod
metadata: {name: owned-0, uid: owned, labels: {app: owned}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: owned, uid: owned, controller: true}]}
spec: {containers: [{name: main, image: main}]}
