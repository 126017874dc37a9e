locals {
  values = {
    admission     = var.admission
    failurePolicy = var.failure_policy
    watch         = { enabled = var.watch }
    routing = {
      mode    = var.mode
      require = { requests = var.required_requests, limits = var.required_limits }
      pool    = { label = var.pool_label, taint = var.pool_taint }
      exempt  = { namespaces = var.exempt_namespaces }
    }

    port                      = var.port
    adminPort                 = var.admin_port
    hostNetwork               = var.host_network
    disableAdmissionsEnforcer = var.disable_admissions_enforcer
  }
}

resource "helm_release" "berth" {
  name             = var.name
  namespace        = var.namespace
  create_namespace = true
  chart            = "${path.module}/../chart"

  # A failed install must not leave a webhook behind that nothing serves.
  atomic = true

  values = concat(
    [yamlencode(local.values)],
    var.image == null ? [] : [yamlencode({ image = var.image })],
    [yamlencode(var.values)],
  )

  lifecycle {
    precondition {
      condition     = (var.admission != "webhook" && !var.watch) || var.image != null
      error_message = "No image is published: build one from the Dockerfile and set the variable image."
    }
  }
}
