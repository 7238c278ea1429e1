apiVersion: v2
name: talos-reconcile
description: Keeps one Talos worker pool's TalosConfigTemplate in step with its Kamaji control plane
type: application
version: 0.3.0
appVersion: 0.3.0
# podFailurePolicy is on by default from 1.26.
kubeVersion: ">=1.26.0-0"
