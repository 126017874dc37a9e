# Its environment names a pair.
apiVersion: apps/v1
kind: Deployment
metadata: {name: registry}
spec:
  selector: {matchLabels: {app: registry}}
  template:
    metadata: {labels: {app: registry}}
    spec:
      volumes:
      - name: certs
        hostPath:
          path: /opt/registry/certs #~ warning
      containers:
      - name: main
        image: main
        env:
        - {name: TLS_CERTIFICATE, value: /certs/domain.crt}
        - {name: TLS_KEY, value: /certs/domain.key}
        volumeMounts:
        - {name: certs, mountPath: /certs}
---
# Each file is a volume.
apiVersion: apps/v1
kind: Deployment
metadata: {name: files}
spec:
  selector: {matchLabels: {app: files}}
  template:
    metadata: {labels: {app: files}}
    spec:
      volumes:
      - name: crt
        hostPath:
          path: /opt/web.crt #~ warning
      - name: key
        hostPath:
          path: /opt/web.key
      containers:
      - name: main
        image: main
        volumeMounts:
        - {name: crt, mountPath: /tls/server.crt}
        - {name: key, mountPath: /tls/server.key}
---
# It names no file.
apiVersion: apps/v1
kind: Deployment
metadata: {name: folder}
spec:
  selector: {matchLabels: {app: folder}}
  template:
    metadata: {labels: {app: folder}}
    spec:
      volumes:
      - name: tls
        hostPath:
          path: /etc/nginx/ssl #~ warning
      containers:
      - name: main
        image: main
        volumeMounts:
        - {name: tls, mountPath: /etc/nginx/ssl}
---
# The folder holds its data too, so there is no fix.
apiVersion: apps/v1
kind: Deployment
metadata: {name: mixed}
spec:
  selector: {matchLabels: {app: mixed}}
  template:
    metadata: {labels: {app: mixed}}
    spec:
      volumes:
      - name: data
        hostPath:
          path: /srv/app #~ warning
      containers:
      - name: main
        image: main
        args: [--key=/data/app.key]
        volumeMounts:
        - {name: data, mountPath: /data}
---
# The system's trust store.
apiVersion: apps/v1
kind: Deployment
metadata: {name: trusting}
spec:
  selector: {matchLabels: {app: trusting}}
  template:
    metadata: {labels: {app: trusting}}
    spec:
      volumes:
      - name: a
        hostPath:
          path: /etc/ssl/certs
      - name: b
        hostPath:
          path: /etc/ssl/certs/ca-bundle.crt
      containers:
      - name: main
        image: main
        args: [--ca=/ssl/ca-certificates.crt]
        volumeMounts:
        - {name: a, mountPath: /ssl}
        - {name: b, mountPath: /bundle.crt}
---
# The control plane's own.
apiVersion: apps/v1
kind: Deployment
metadata: {name: backup}
spec:
  selector: {matchLabels: {app: backup}}
  template:
    metadata: {labels: {app: backup}}
    spec:
      volumes:
      - name: pki
        hostPath:
          path: /etc/kubernetes/pki/etcd
      containers:
      - name: main
        image: main
        args: [--key=/pki/server.key]
        volumeMounts:
        - {name: pki, mountPath: /pki}
---
# Only a part of a word.
apiVersion: apps/v1
kind: Deployment
metadata: {name: concerts}
spec:
  selector: {matchLabels: {app: concerts}}
  template:
    metadata: {labels: {app: concerts}}
    spec:
      volumes:
      - name: data
        hostPath:
          path: /srv/concerts
      containers:
      - name: main
        image: main
        volumeMounts:
        - {name: data, mountPath: /data}
---
# A node agent.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      volumes:
      - name: certs
        hostPath:
          path: /opt/certs
      containers:
      - name: main
        image: main
        volumeMounts:
        - {name: certs, mountPath: /certs}
---
# Not under the node's own /etc/docker.
apiVersion: apps/v1
kind: Deployment
metadata: {name: near-docker}
spec:
  selector: {matchLabels: {app: near-docker}}
  template:
    metadata: {labels: {app: near-docker}}
    spec:
      volumes:
      - name: host
        hostPath: {path: /etc/docker-registry/certs} #~ warning
      containers: [{name: main, image: main, volumeMounts: [{name: host, mountPath: /in}]}]
---
# Only its mount says so.
apiVersion: apps/v1
kind: Deployment
metadata: {name: mounted}
spec:
  selector: {matchLabels: {app: mounted}}
  template:
    metadata: {labels: {app: mounted}}
    spec:
      volumes:
      - name: host
        hostPath: {path: /opt/web} #~ warning
      containers: [{name: main, image: main, volumeMounts: [{name: host, mountPath: /certs}]}]
---
# It may be written to, so there is no fix.
apiVersion: apps/v1
kind: Deployment
metadata: {name: created}
spec:
  selector: {matchLabels: {app: created}}
  template:
    metadata: {labels: {app: created}}
    spec:
      volumes:
      - name: host
        hostPath: {path: /opt/certs, type: DirectoryOrCreate} #~ warning
      containers: [{name: main, image: main, volumeMounts: [{name: host, mountPath: /in}]}]
---
# Named after a program.
apiVersion: apps/v1
kind: Deployment
metadata: {name: logs}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      volumes:
      - name: host
        hostPath: {path: /var/log/cert-manager}
      containers: [{name: main, image: main, volumeMounts: [{name: host, mountPath: /logs}]}]
---
# An authority in the trust store.
apiVersion: apps/v1
kind: Deployment
metadata: {name: keycloak}
spec:
  selector: {matchLabels: {app: keycloak}}
  template:
    metadata: {labels: {app: keycloak}}
    spec:
      volumes:
      - name: host
        hostPath: {path: /etc/ssl/certs}
      containers: [{name: main, image: main, args: [/ssl/keycloak-ca.crt], volumeMounts: [{name: host, mountPath: /ssl}]}]
---
# Only a folder further up is named so.
apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy}
spec:
  selector: {matchLabels: {app: proxy}}
  template:
    metadata: {labels: {app: proxy}}
    spec:
      volumes:
      - name: files
        hostPath:
          path: /srv/proxy-tls/logs
      containers:
      - name: main
        image: main
        volumeMounts:
        - {name: files, mountPath: /var/log/proxy}
---
# A Secret cannot hold its folders and links, so there is no fix.
apiVersion: apps/v1
kind: Deployment
metadata: {name: certbot}
spec:
  selector: {matchLabels: {app: certbot}}
  template:
    metadata: {labels: {app: certbot}}
    spec:
      volumes:
      - name: files
        hostPath:
          path: /etc/letsencrypt #~ warning
      containers:
      - name: main
        image: main
        volumeMounts:
        - {name: files, mountPath: /etc/letsencrypt}
