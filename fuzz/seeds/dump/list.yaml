apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: a
- apiVersion: v1
  kind: Node
  metadata: &m
    name: b
- {apiVersion: v1, kind: Namespace, metadata: {<<: *m}}
kind: List
---
