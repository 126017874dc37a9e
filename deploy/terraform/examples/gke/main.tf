# A tainted node pool on an existing GKE cluster, and berth to route pods to it.

locals {
  label = { key = "pool-type", value = "unset-resource" }
  taint = { key = "resource-unset", value = "yes" }
}

provider "google" {
  project = var.project
}

data "google_client_config" "current" {}

data "google_container_cluster" "this" {
  name     = var.cluster
  location = var.location
}

provider "helm" {
  kubernetes = {
    host                   = "https://${data.google_container_cluster.this.endpoint}"
    cluster_ca_certificate = base64decode(data.google_container_cluster.this.master_auth[0].cluster_ca_certificate)
    token                  = data.google_client_config.current.access_token
  }
}

resource "google_container_node_pool" "unset_resource" {
  name     = "unset-resource"
  cluster  = data.google_container_cluster.this.name
  location = var.location

  # For each zone. Pods that request nothing never look too many to the autoscaler, so size the minimum for real use.
  initial_node_count = 1
  autoscaling {
    min_node_count = 1
    max_node_count = 3
  }

  node_config {
    machine_type = "e2-standard-4"
    labels       = { (local.label.key) = local.label.value }

    taint {
      key    = local.taint.key
      value  = local.taint.value
      effect = "NO_SCHEDULE"
    }
  }
}

module "berth" {
  source = "../.."

  image      = { repository = var.image_repository }
  pool_label = local.label
  pool_taint = local.taint

  # The pool comes first and goes last, so that routed pods always have somewhere to go.
  depends_on = [google_container_node_pool.unset_resource]
}
