# What Talos and Kubernetes let a worker's config say. Pool files are checked against these lists,
# and nothing here reaches the render.

# Talos refuses these in `kubelet.extraConfig`.
protectedKubeletFields:
  - apiVersion
  - kind
  - port
  - authentication
  - authorization
  - rotateCertificates
  - resolvConf
  - staticPodPath
  - cgroupRoot
  - kubeletCgroups
  - systemCgroups
  - protectKernelDefaults
  - seccompDefault

# Flags that Talos sets itself and refuses to merge.
protectedKubeletFlags:
  - bootstrap-kubeconfig
  - kubeconfig
  - container-runtime
  - container-runtime-endpoint
  - config
  - cert-dir

# Outside /var, `machine.files` may create only files directly in this folder,
staticPodFolder: /etc/kubernetes/manifests
# and this one file.
criCustomizationFile: /etc/cri/conf.d/20-customization.part

# Under NodeRestriction a kubelet may not set labels in these domains or their subdomains,
restrictedLabelDomains: [kubernetes.io, k8s.io]
# except in these,
allowedLabelDomains: [node.kubernetes.io, kubelet.kubernetes.io]
# and except for these.
allowedLabels:
  - kubernetes.io/hostname
  - kubernetes.io/os
  - kubernetes.io/arch
  - beta.kubernetes.io/os
  - beta.kubernetes.io/arch
  - beta.kubernetes.io/instance-type
  - topology.kubernetes.io/zone
  - topology.kubernetes.io/region
  - failure-domain.beta.kubernetes.io/zone
  - failure-domain.beta.kubernetes.io/region

# What Talos gives each of these fields of the kubelet's config, unless extraConfig has it.
kubeletDefaults:
  shutdownGracePeriod: 30s
  shutdownGracePeriodCriticalPods: 10s
  systemReserved: {cpu: 50m, memory: 384Mi}
