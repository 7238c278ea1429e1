# Add entries freely, but never change a default or a kubelet patch release:
# that would replace templates when only the agent was upgraded.
defaults:
  kubernetes: v1.35.6 # only for an image that a patch overrides
  talos: v1.13.6
  schematic: ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515
  installerRepository: factory.talos.dev/installer
  kubeletRepository: ghcr.io/siderolabs/kubelet

# Kubernetes minor: the patch release that it stands for.
kubeletPatch: {31: 14, 32: 13, 33: 13, 34: 9, 35: 6, 36: 2, 37: 0}

# Talos minor: the oldest and newest Kubernetes minor that it boots.
kubernetesWindow:
  10: [28, 33]
  11: [29, 34]
  12: [30, 35]
  13: [31, 36]
  14: [32, 37]

# From this release a worker dials trustd by name. Before it, by the apiserver's address.
trustdByNameSince: v1.12.3

# The Talos minor whose decoder CABPT embeds, unless talos.cabptVersion says otherwise.
cabptTalosMinor: 13

# The first Talos minor in which registries can be documents.
registryDocumentsSinceMinor: 12

# The first Talos minor that leaves out a flag whose value is empty.
emptyFlagsDroppedSinceMinor: 13

# The first Talos minor whose kubelet registers with the node's taints.
taintsRegisteredSinceMinor: 14

# The first Talos minor in which a patch may repeat a document, or delete one that is not there.
lenientPatchesSinceMinor: 14
