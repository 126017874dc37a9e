variable "project" {
  description = "The project of the cluster."
  type        = string
}

variable "location" {
  description = "The region or zone of the cluster."
  type        = string
}

variable "cluster" {
  description = "The name of an existing GKE Standard cluster."
  type        = string
}

variable "image_repository" {
  description = "Where you pushed the image that you built from the Dockerfile."
  type        = string
}
