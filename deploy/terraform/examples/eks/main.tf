# A tainted managed node group on an existing EKS cluster, and berth to route pods to it.

locals {
  label = { key = "pool-type", value = "unset-resource" }
  taint = { key = "resource-unset", value = "yes" }
}

provider "aws" {
  region = var.region
}

data "aws_eks_cluster" "this" {
  name = var.cluster
}

data "aws_eks_cluster_auth" "this" {
  name = var.cluster
}

provider "helm" {
  kubernetes = {
    host                   = data.aws_eks_cluster.this.endpoint
    cluster_ca_certificate = base64decode(data.aws_eks_cluster.this.certificate_authority[0].data)
    token                  = data.aws_eks_cluster_auth.this.token
  }
}

resource "aws_eks_node_group" "unset_resource" {
  cluster_name    = var.cluster
  node_group_name = "unset-resource"
  node_role_arn   = var.node_role_arn
  subnet_ids      = var.subnet_ids
  instance_types  = ["m6i.xlarge"]
  labels          = { (local.label.key) = local.label.value }

  # Pods that request nothing never look too many to an autoscaler, so size the minimum for real use.
  scaling_config {
    min_size     = 2
    desired_size = 2
    max_size     = 6
  }

  taint {
    key    = local.taint.key
    value  = local.taint.value
    effect = "NO_SCHEDULE"
  }

  lifecycle {
    ignore_changes = [scaling_config[0].desired_size]
  }
}

module "berth" {
  source = "../.."

  image      = { repository = var.image_repository }
  pool_label = local.label
  pool_taint = local.taint

  # The pool comes first and goes last, so that routed pods always have somewhere to go.
  depends_on = [aws_eks_node_group.unset_resource]
}
