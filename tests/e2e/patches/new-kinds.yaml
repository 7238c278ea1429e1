# Patches that Talos 1.14 accepts on its own worker config: the kinds and fields that are new in it.
- {apiVersion: v1alpha1, kind: BGPInstanceConfig, name: edge, localASN: 65001, neighbors: [{address: 192.0.2.1, peerASN: 65000}]}
- {apiVersion: v1alpha1, kind: CRIBaseRuntimeSpecConfig, overrides: {process: {rlimits: [{type: RLIMIT_NOFILE, hard: 1024, soft: 1024}]}}}
- {apiVersion: v1alpha1, kind: CRICustomizationConfig, name: metrics, content: "[metrics]\naddress = '127.0.0.1:11234'\n"}
- apiVersion: v1alpha1
  kind: ContainerConfig
  name: exporter
  image: registry.example.com/exporter:v1
  environment: [LEVEL=info]
  mounts: [{hostPath: {source: /var/log, destination: /log}}]
  network: {mode: host}
- {apiVersion: v1alpha1, kind: DiscoveryIdentityConfig, clusterID: made-up}
- {apiVersion: v1alpha1, kind: DiscoveryServiceConfig, name: own, endpoint: "https://discovery.example.com/"}
- {apiVersion: v1alpha1, kind: EtcFileConfig, name: nfsmount.conf, mode: 420, contents: "[NFSMount_Global_Options]\n"}
- {apiVersion: v1alpha1, kind: FilesystemScrubConfig, interval: 168h}
- {apiVersion: v1alpha1, kind: FilesystemTrimConfig, interval: 24h}
- {apiVersion: v1alpha1, kind: HTTPProbeConfig, name: proxy, url: "http://proxy.example.com:3128/", timeout: 5s}
- {apiVersion: v1alpha1, kind: ImageCacheConfig, local: {enabled: true}}
- {apiVersion: v1alpha1, kind: KernelModuleConfig, name: zfs, parameters: [zfs_arc_max=1073741824]}
- {apiVersion: v1alpha1, kind: KubeAPIServerCAConfig, acceptedCAs: []}
- {apiVersion: v1alpha1, kind: KubeClusterConfig, clusterName: renamed}
- apiVersion: v1alpha1
  kind: KubeCredentialProviderConfig
  configuration: {apiVersion: kubelet.config.k8s.io/v1, kind: CredentialProviderConfig, providers: [{name: cloud}]}
- {apiVersion: v1alpha1, kind: KubeExternalManifestConfig, name: extra, url: "https://example.com/extra.yaml"}
- {apiVersion: v1alpha1, kind: KubeInlineManifestConfig, name: inline, manifest: "kind: Namespace"}
- {apiVersion: v1alpha1, kind: KubeNetworkConfig, dnsDomain: cluster.test, podSubnets: [10.243.0.0/16], serviceSubnets: [10.95.0.0/16]}
- apiVersion: v1alpha1
  kind: KubeNodeConfig
  registerWithFQDN: true
  nodeIP: {validSubnets: [192.0.2.0/24, "!192.0.2.7/32"]}
  labels: {example.com/tier: batch}
  annotations: {example.com/rack: r12}
  taints: {example.com/tier: "batch:NoSchedule"}
- {apiVersion: v1alpha1, kind: KubePrismConfig, port: 7446}
- {apiVersion: v1alpha1, kind: KubePrismConfig, $patch: delete}
- {apiVersion: v1alpha1, kind: KubeStaticPodConfig, name: idle, pod: {apiVersion: v1, kind: Pod, metadata: {name: idle}}}
- apiVersion: v1alpha1
  kind: KubeletConfig
  image: ghcr.io/siderolabs/kubelet:v1.34.3
  config: {maxPods: 200, systemReserved: {cpu: 100m}}
  extraArgs: {rotate-server-certificates: "true", node-labels: [a=b, c=d]}
  clusterDNS: [10.95.0.10]
- {apiVersion: v1alpha1, kind: LVMLogicalVolumeConfig, name: data, type: raid1, mirrors: 1, provisioning: {volumeGroup: pool, maxSize: 10GiB}}
- {apiVersion: v1alpha1, kind: LVMVolumeGroupConfig, name: pool, provisioning: {volumeSelector: {match: "true"}}}
- {apiVersion: v1alpha1, kind: RAIDArrayConfig, name: mirror, level: raid1, provisioning: {volumeSelector: {match: "true"}}}
- {apiVersion: v1alpha1, kind: SecurityProfileConfig, workloadIsolation: false}
- {apiVersion: v1alpha1, kind: SysctlConfig, params: {vm.nr_hugepages: "1024"}}
- {apiVersion: v1alpha1, kind: SysfsConfig, params: {kernel.mm.transparent_hugepage.enabled: madvise}}
- {apiVersion: v1alpha1, kind: UdevRulesConfig, rules: ['SUBSYSTEM=="drm", MODE="0660"']}
- apiVersion: v1alpha1
  kind: UnattendedInstallConfig
  installer: {image: "factory.talos.dev/installer/abc:v1.14.1"}
  provisioning: {diskSelector: {match: 'disk.dev_path == "/dev/vda"'}}
- {apiVersion: v1alpha1, kind: VethConfig, name: veth0, peer: {name: veth1}, addresses: [{address: 192.0.2.9/24}]}

# Older kinds with new fields.
- {apiVersion: v1alpha1, kind: ResolverConfig, nameservers: [{address: 192.0.2.53, protocol: DoT, tlsServerName: dns.example.com}]}
- {apiVersion: v1alpha1, kind: TimeSyncConfig, ntp: {servers: [time.example.com], useNTS: true}}
- {apiVersion: v1alpha1, kind: VolumeConfig, name: KUBELET, provisioning: {diskSelector: {match: "true"}, maxSize: 20GiB}}
- apiVersion: v1alpha1
  kind: UserVolumeConfig
  name: snapshots
  provisioning: {diskSelector: {match: "true"}, minSize: 10GiB}
  filesystem: {type: btrfs}
- {apiVersion: v1alpha1, kind: KubeSpanConfig, enabled: true}

# From the new form back to the old one.
- - {apiVersion: v1alpha1, kind: KubeletConfig, $patch: delete}
  - machine: {kubelet: {image: "ghcr.io/siderolabs/kubelet:v1.34.3"}}
