output "namespace" {
  description = "The namespace of the release."
  value       = helm_release.berth.namespace
}

output "toleration" {
  description = "What a DaemonSet's template needs in order to run in the pool."
  value       = { key = var.pool_taint.key, operator = "Equal", value = var.pool_taint.value, effect = var.pool_taint.effect }
}
