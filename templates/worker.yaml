# The part of a worker's machineconfig that no pool key or cluster object changes.
# Editing a value here replaces every user's template: see "Compatibility" in docs/guarantees.md.
version: v1alpha1
persist: true
machine:
  type: worker
  features:
    rbac: true # off by default before Talos 1.12
    kubePrism: {enabled: false}
  install: {wipe: false}
  kubelet:
    extraConfig:
      evictionHard: {nodefs.available: 10%, nodefs.inodesFree: 5%, imagefs.available: 15%}
      evictionSoft: {nodefs.available: 15%, imagefs.available: 20%}
      evictionSoftGracePeriod: {memory.available: 1m30s, nodefs.available: 1m30s, imagefs.available: 1m30s}
      evictionMinimumReclaim: {memory.available: 256Mi}
cluster:
  discovery:
    enabled: true
    registries:
      kubernetes: {disabled: true}
      service: {disabled: true}
