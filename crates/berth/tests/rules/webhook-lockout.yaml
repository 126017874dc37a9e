# Its only pod needs its own consent.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: alone}
webhooks:
- name: alone.example.com #~ error
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: alone, name: alone}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
---
apiVersion: v1
kind: Service
metadata: {name: alone, namespace: alone}
spec: {selector: {app: alone}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: alone, namespace: alone}
spec:
  replicas: 1
  selector: {matchLabels: {app: alone}}
  template:
    metadata: {labels: {app: alone}}
    spec:
      containers: [{name: main, image: main}]
---
# So do both of these.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: pair}
webhooks:
- name: pair.example.com #~ warning
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: pair, name: pair}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
---
apiVersion: v1
kind: Service
metadata: {name: pair, namespace: pair}
spec: {selector: {app: pair}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pair, namespace: pair}
spec:
  replicas: 2
  selector: {matchLabels: {app: pair}}
  template:
    metadata: {labels: {app: pair}}
    spec:
      containers: [{name: main, image: main}]
---
# It fails open.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: open}
webhooks:
- name: open.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: open, name: open}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  failurePolicy: Ignore
---
apiVersion: v1
kind: Service
metadata: {name: open, namespace: open}
spec: {selector: {app: open}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: open, namespace: open}
spec:
  replicas: 1
  selector: {matchLabels: {app: open}}
  template:
    metadata: {labels: {app: open}}
    spec:
      containers: [{name: main, image: main}]
---
# It exempts its namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: exempt}
webhooks:
- name: exempt.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: exempt, name: exempt}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [exempt]}]}
---
apiVersion: v1
kind: Service
metadata: {name: exempt, namespace: exempt}
spec: {selector: {app: exempt}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: exempt, namespace: exempt}
spec:
  replicas: 1
  selector: {matchLabels: {app: exempt}}
  template:
    metadata: {labels: {app: exempt}}
    spec:
      containers: [{name: main, image: main}]
---
# It does not look at pods.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: other}
webhooks:
- name: other.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: other, name: other}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
---
apiVersion: v1
kind: Service
metadata: {name: other, namespace: other}
spec: {selector: {app: other}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: other, namespace: other}
spec:
  replicas: 1
  selector: {matchLabels: {app: other}}
  template:
    metadata: {labels: {app: other}}
    spec:
      containers: [{name: main, image: main}]
