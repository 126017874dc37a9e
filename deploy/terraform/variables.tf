variable "name" {
  description = "The Helm release's name."
  type        = string
  default     = "berth"
}

variable "namespace" {
  description = "The namespace to install into. It is created if need be, and its pods are never routed."
  type        = string
  default     = "berth-system"
}

variable "admission" {
  description = "webhook runs berth's server; policy installs a MutatingAdmissionPolicy and runs nothing; none routes no pod."
  type        = string
  default     = "webhook"

  validation {
    condition     = contains(["webhook", "policy", "none"], var.admission)
    error_message = "The admission must be webhook, policy or none."
  }
}

variable "watch" {
  description = "Run berth watch, which serves metrics on whether the cluster can be upgraded."
  type        = bool
  default     = false
}

variable "image" {
  description = "The image that you built from the Dockerfile. The webhook and watch need it; the policy does not."
  type        = object({ repository = string, tag = optional(string, "") })
  default     = null
}

variable "mode" {
  description = "enforce, prefer or audit."
  type        = string
  default     = "enforce"

  validation {
    condition     = contains(["enforce", "prefer", "audit"], var.mode)
    error_message = "The mode must be enforce, prefer or audit."
  }
}

variable "failure_policy" {
  description = "Ignore admits a pod unrouted when routing fails; Fail refuses it."
  type        = string
  default     = "Ignore"

  validation {
    condition     = contains(["Ignore", "Fail"], var.failure_policy)
    error_message = "The failure policy must be Ignore or Fail."
  }
}

variable "pool_label" {
  description = "The label of the pool's nodes."
  type        = object({ key = string, value = string })
  default     = { key = "pool-type", value = "unset-resource" }
}

variable "pool_taint" {
  description = "The taint of the pool's nodes, with the effect spelt as in Kubernetes."
  type        = object({ key = string, value = string, effect = optional(string, "NoSchedule") })
  default     = { key = "resource-unset", value = "yes" }
}

variable "required_requests" {
  description = "The resources that every container must request."
  type        = list(string)
  default     = ["cpu", "memory"]
}

variable "required_limits" {
  description = "The resources that every container must limit."
  type        = list(string)
  default     = ["cpu", "memory"]
}

variable "exempt_namespaces" {
  description = "Namespaces whose pods are left alone."
  type        = list(string)
  default     = ["kube-system"]
}

variable "port" {
  description = "The webhook pods' port for the API server. A private GKE cluster's control plane reaches only 443 and 10250."
  type        = number
  default     = 10250
}

variable "admin_port" {
  description = "The webhook pods' port for health and metrics."
  type        = number
  default     = 8080
}

variable "host_network" {
  description = "Use the nodes' network, as EKS needs with another CNI than Amazon's. Set port too, since 10250 is the kubelet's."
  type        = bool
  default     = false
}

variable "disable_admissions_enforcer" {
  description = "On AKS, keep its admissions enforcer from editing the webhook configurations."
  type        = bool
  default     = false
}

variable "values" {
  description = "Further chart values, which win over the other variables."
  type        = any
  default     = {}
}
