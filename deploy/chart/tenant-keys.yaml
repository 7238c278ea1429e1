# The values of Cozystack's charts that a tenant may pass to the agent. None of them names an object.
# The helper talos-reconcile.cozystack and the agent's preview both read this file.
#
# `group` is a node group's keys, `kubelet` those under its kubelet, and `talos` those under the chart's talos.
always:
  group: [osImage, kernelModules, proxmox, nodeLabels, nodeTaints, sysctls, time, proxy, installDisk]
  kubelet: [imageRepository, extraArgs]
  talos: [registryMirrors, registryForm, patches]

# A chart that hands over its own config has put these into it.
forBuiltInConfig:
  group: [gpus]
  kubelet:
    - systemReservedCpu
    - systemReservedMemory
    - kubeReservedCpu
    - kubeReservedMemory
    - evictionHardMemory
    - evictionSoftMemory
  talos: [version, schematicID, installerRepository]
