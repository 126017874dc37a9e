variable "region" {
  description = "The region of the cluster."
  type        = string
}

variable "cluster" {
  description = "The name of an existing EKS cluster."
  type        = string
}

variable "node_role_arn" {
  description = "The IAM role for the nodes of the pool."
  type        = string
}

variable "subnet_ids" {
  description = "The subnets for the nodes of the pool."
  type        = list(string)
}

variable "image_repository" {
  description = "Where you pushed the image that you built from the Dockerfile."
  type        = string
}
