# The defaults agree with state.json, so each variable that is set makes one change.

terraform {
  required_providers {
    aws = {
      source = "hashicorp/aws"
    }
  }
}

provider "aws" {
  region                      = "eu-west-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_region_validation      = true
  skip_requesting_account_id  = true
}

variable "instance_type" {
  type    = string
  default = "m6i.xlarge"
}

variable "labels" {
  type    = map(string)
  default = { role = "general" }
}

variable "monitoring" {
  description = "Edits the launch template and nothing else."
  type        = bool
  default     = false
}

variable "token" {
  description = "An invented secret, which a plan holds in clear and berth must never print."
  type        = string
  default     = "hush-hush"
  sensitive   = true
}

resource "aws_launch_template" "general" {
  name      = "general"
  user_data = base64encode("TOKEN=${var.token}")

  monitoring {
    enabled = var.monitoring
  }
}

resource "aws_eks_node_group" "general" {
  cluster_name    = "shop"
  node_group_name = "general"
  node_role_arn   = "arn:aws:iam::111122223333:role/nodes"
  subnet_ids      = ["subnet-0000000a", "subnet-0000000b", "subnet-0000000c"]
  instance_types  = [var.instance_type]
  labels          = var.labels

  launch_template {
    id      = aws_launch_template.general.id
    version = aws_launch_template.general.latest_version
  }

  scaling_config {
    desired_size = 3
    max_size     = 6
    min_size     = 3
  }
}
