# The fields and types of each Talos minor. scripts/talos-types.sh writes this, and src/talos/types.rs reads it.
- release: v1.10.9
  kinds:
    EthernetConfig: network.EthernetConfigV1Alpha1
    EventSinkConfig: runtime.EventSinkV1Alpha1
    ExtensionServiceConfig: extensions.ServiceConfigV1Alpha1
    KmsgLogConfig: runtime.KmsgLogV1Alpha1
    KubeSpanEndpointsConfig: network.KubespanEndpointsConfigV1Alpha1
    NetworkDefaultActionConfig: network.DefaultActionConfigV1Alpha1
    NetworkRuleConfig: network.RuleConfigV1Alpha1
    PCIDriverRebindConfig: hardware.PCIDriverRebindConfigV1Alpha1
    SideroLinkConfig: siderolink.ConfigV1Alpha1
    TrustedRootsConfig: security.TrustedRootsConfigV1Alpha1
    UserVolumeConfig: block.UserVolumeConfigV1Alpha1
    VolumeConfig: block.VolumeConfigV1Alpha1
    WatchdogTimerConfig: runtime.WatchdogTimerV1Alpha1
    v1alpha1: v1alpha1.Config
  controlPlaneOnly: []
  structs:
    block.DiskSelector: {match: "cel.Expression"}
    block.EncryptionKey: {slot: "int always", static: "*block.EncryptionKeyStatic", nodeID: "*block.EncryptionKeyNodeID", kms: "*block.EncryptionKeyKMS", tpm: "*block.EncryptionKeyTPM"}
    block.EncryptionKeyKMS: {endpoint: "string always"}
    block.EncryptionKeyNodeID: {}
    block.EncryptionKeyStatic: {passphrase: "string"}
    block.EncryptionKeyTPM: {checkSecurebootStatusOnEnroll: "*bool"}
    block.EncryptionSpec: {provider: "block.EncryptionProviderType always", keys: "[]block.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string"}
    block.FilesystemSpec: {type: "block.FilesystemType"}
    block.ProvisioningSpec: {diskSelector: "block.DiskSelector", grow: "*bool", minSize: "block.ByteSize", maxSize: "block.ByteSize"}
    block.UserVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", filesystem: "block.FilesystemSpec", encryption: "block.EncryptionSpec"}
    block.VolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec"}
    extensions.ConfigFile: {content: "string always", mountPath: "string always"}
    extensions.ServiceConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", configFiles: "[]extensions.ConfigFile", environment: "[]string"}
    hardware.PCIDriverRebindConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", targetDriver: "string always"}
    network.DefaultActionConfigV1Alpha1: {apiVersion: "string", kind: "string always", ingress: "nethelpers.DefaultAction always"}
    network.EthernetChannelsConfig: {rx: "*uint32", tx: "*uint32", other: "*uint32", combined: "*uint32"}
    network.EthernetConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", features: "{}bool", rings: "*network.EthernetRingsConfig", channels: "*network.EthernetChannelsConfig"}
    network.EthernetRingsConfig: {rx: "*uint32", tx: "*uint32", rx-mini: "*uint32", rx-jumbo: "*uint32", rx-buf-len: "*uint32", cqe-size: "*uint32", tx-push: "*bool", rx-push: "*bool", tx-push-buf-len: "*uint32", tcp-data-split: "*bool"}
    network.IngressRule: {subnet: "netip.Prefix always", except: "network.Prefix"}
    network.KubespanEndpointsConfigV1Alpha1: {apiVersion: "string", kind: "string always", extraAnnouncedEndpoints: "[]netip.AddrPort always"}
    network.RuleConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", portSelector: "network.RulePortSelector always", ingress: "[]network.IngressRule always replace"}
    network.RulePortSelector: {ports: "[]network.PortRange always replace", protocol: "nethelpers.Protocol always"}
    runtime.EventSinkV1Alpha1: {apiVersion: "string", kind: "string always", endpoint: "string always"}
    runtime.KmsgLogV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", url: "meta.URL always"}
    runtime.WatchdogTimerV1Alpha1: {apiVersion: "string", kind: "string always", device: "string always", timeout: "duration"}
    security.TrustedRootsConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", certificates: "string always"}
    siderolink.ConfigV1Alpha1: {apiVersion: "string", kind: "string always", apiUrl: "meta.URL always", uniqueToken: "string"}
    v1alpha1.APIServerConfig: {image: "string", extraArgs: "{}string", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", certSANs: "[]string", disablePodSecurityPolicy: "*bool", admissionControl: "[]*v1alpha1.AdmissionPluginConfig", auditPolicy: "{}any replace", resources: "*v1alpha1.ResourcesConfig", authorizationConfig: "[]*v1alpha1.AuthorizationConfigAuthorizerConfig"}
    v1alpha1.AdminKubeconfigConfig: {certLifetime: "duration"}
    v1alpha1.AdmissionPluginConfig: {name: "string always", configuration: "{}any always"}
    v1alpha1.AuthorizationConfigAuthorizerConfig: {type: "string always", name: "string always", webhook: "{}any"}
    v1alpha1.Bond: {interfaces: "[]string always", deviceSelectors: "[]v1alpha1.NetworkDeviceSelector", arpIPTarget: "[]string", mode: "string always", xmitHashPolicy: "string", lacpRate: "string", adActorSystem: "string", arpValidate: "string", arpAllTargets: "string", primary: "string", primaryReselect: "string", failOverMac: "string", adSelect: "string", miimon: "uint32", updelay: "uint32", downdelay: "uint32", arpInterval: "uint32", resendIgmp: "uint32", minLinks: "uint32", lpInterval: "uint32", packetsPerSlave: "uint32", numPeerNotif: "uint8", tlbDynamicLb: "uint8", allSlavesActive: "uint8", useCarrier: "*bool", adActorSysPrio: "uint16", adUserPortKey: "uint16", peerNotifyDelay: "uint32"}
    v1alpha1.Bridge: {interfaces: "[]string always", stp: "*v1alpha1.STP", vlan: "*v1alpha1.BridgeVLAN"}
    v1alpha1.BridgePort: {master: "string"}
    v1alpha1.BridgeVLAN: {vlanFiltering: "*bool"}
    v1alpha1.CNIConfig: {name: "string", urls: "[]string", flannel: "*v1alpha1.FlannelCNIConfig"}
    v1alpha1.ClusterConfig: {id: "string", secret: "string", controlPlane: "*v1alpha1.ControlPlaneConfig always", clusterName: "string", network: "*v1alpha1.ClusterNetworkConfig", token: "string", aescbcEncryptionSecret: "string", secretboxEncryptionSecret: "string", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", aggregatorCA: "*x509.PEMEncodedCertificateAndKey", serviceAccount: "*x509.PEMEncodedKey", apiServer: "*v1alpha1.APIServerConfig", controllerManager: "*v1alpha1.ControllerManagerConfig", proxy: "*v1alpha1.ProxyConfig", scheduler: "*v1alpha1.SchedulerConfig", discovery: "*v1alpha1.ClusterDiscoveryConfig", etcd: "*v1alpha1.EtcdConfig", coreDNS: "*v1alpha1.CoreDNS", externalCloudProvider: "*v1alpha1.ExternalCloudProviderConfig", extraManifests: "[]string", extraManifestHeaders: "{}string", inlineManifests: "[]v1alpha1.ClusterInlineManifest", adminKubeconfig: "*v1alpha1.AdminKubeconfigConfig", allowSchedulingOnMasters: "*bool", allowSchedulingOnControlPlanes: "*bool"}
    v1alpha1.ClusterDiscoveryConfig: {enabled: "*bool", registries: "v1alpha1.DiscoveryRegistriesConfig always"}
    v1alpha1.ClusterInlineManifest: {name: "string always", contents: "string always"}
    v1alpha1.ClusterNetworkConfig: {cni: "*v1alpha1.CNIConfig", dnsDomain: "string always", podSubnets: "[]string always replace", serviceSubnets: "[]string always replace"}
    v1alpha1.Config: {version: "string always", debug: "*bool", persist: "*bool", machine: "*v1alpha1.MachineConfig always", cluster: "*v1alpha1.ClusterConfig always"}
    v1alpha1.ControlPlaneConfig: {endpoint: "*v1alpha1.Endpoint always", localAPIServerPort: "int"}
    v1alpha1.ControllerManagerConfig: {image: "string", extraArgs: "{}string", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig"}
    v1alpha1.CoreDNS: {disabled: "*bool", image: "string"}
    v1alpha1.DHCPOptions: {routeMetric: "uint32 always", ipv4: "*bool", ipv6: "*bool", duidv6: "string"}
    v1alpha1.Device: {interface: "string", deviceSelector: "*v1alpha1.NetworkDeviceSelector", addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route", bond: "*v1alpha1.Bond", bridge: "*v1alpha1.Bridge", bridgePort: "*v1alpha1.BridgePort", vlans: "[]*v1alpha1.Vlan", mtu: "int", dhcp: "*bool", ignore: "*bool", dummy: "*bool", dhcpOptions: "*v1alpha1.DHCPOptions", wireguard: "*v1alpha1.DeviceWireguardConfig", vip: "*v1alpha1.DeviceVIPConfig"}
    v1alpha1.DeviceVIPConfig: {ip: "string", equinixMetal: "*v1alpha1.VIPEquinixMetalConfig", hcloud: "*v1alpha1.VIPHCloudConfig"}
    v1alpha1.DeviceWireguardConfig: {privateKey: "string", listenPort: "int", firewallMark: "int", peers: "[]*v1alpha1.DeviceWireguardPeer"}
    v1alpha1.DeviceWireguardPeer: {publicKey: "string", endpoint: "string", persistentKeepaliveInterval: "duration", allowedIPs: "[]string"}
    v1alpha1.DiscoveryRegistriesConfig: {kubernetes: "v1alpha1.RegistryKubernetesConfig always", service: "v1alpha1.RegistryServiceConfig always"}
    v1alpha1.DiskPartition: {size: "v1alpha1.DiskSize", mountpoint: "string"}
    v1alpha1.EncryptionConfig: {provider: "string always", keys: "[]*v1alpha1.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string"}
    v1alpha1.EncryptionKey: {static: "*v1alpha1.EncryptionKeyStatic", nodeID: "*v1alpha1.EncryptionKeyNodeID", kms: "*v1alpha1.EncryptionKeyKMS", slot: "int always", tpm: "*v1alpha1.EncryptionKeyTPM"}
    v1alpha1.EncryptionKeyKMS: {endpoint: "string always"}
    v1alpha1.EncryptionKeyNodeID: {}
    v1alpha1.EncryptionKeyStatic: {passphrase: "string"}
    v1alpha1.EncryptionKeyTPM: {checkSecurebootStatusOnEnroll: "*bool"}
    v1alpha1.EtcdConfig: {image: "string", ca: "*x509.PEMEncodedCertificateAndKey always", extraArgs: "{}string", subnet: "string", advertisedSubnets: "[]string", listenSubnets: "[]string"}
    v1alpha1.ExternalCloudProviderConfig: {enabled: "*bool", manifests: "[]string"}
    v1alpha1.ExtraHost: {ip: "string always", aliases: "[]string always"}
    v1alpha1.ExtraMount: {destination: "string always", type: "string", source: "string", options: "[]string", uidMappings: "[]v1alpha1.LinuxIDMapping", gidMappings: "[]v1alpha1.LinuxIDMapping"}
    v1alpha1.FeaturesConfig: {rbac: "*bool", stableHostname: "*bool", kubernetesTalosAPIAccess: "*v1alpha1.KubernetesTalosAPIAccessConfig", apidCheckExtKeyUsage: "*bool", diskQuotaSupport: "*bool", kubePrism: "*v1alpha1.KubePrism", hostDNS: "*v1alpha1.HostDNSConfig", imageCache: "*v1alpha1.ImageCacheConfig", nodeAddressSortAlgorithm: "string"}
    v1alpha1.FlannelCNIConfig: {extraArgs: "[]string"}
    v1alpha1.HostDNSConfig: {enabled: "*bool", forwardKubeDNSToHost: "*bool", resolveMemberNames: "*bool"}
    v1alpha1.ImageCacheConfig: {localEnabled: "*bool"}
    v1alpha1.InstallConfig: {disk: "string", diskSelector: "*v1alpha1.InstallDiskSelector", extraKernelArgs: "[]string", image: "string", extensions: "[]v1alpha1.InstallExtensionConfig", bootloader: "*bool", wipe: "*bool always", legacyBIOSSupport: "*bool"}
    v1alpha1.InstallDiskSelector: {size: "*v1alpha1.InstallDiskSizeMatcher", name: "string", model: "string", serial: "string", modalias: "string", uuid: "string", wwid: "string", type: "string", busPath: "string"}
    v1alpha1.InstallExtensionConfig: {image: "string always"}
    v1alpha1.KernelConfig: {modules: "[]*v1alpha1.KernelModuleConfig"}
    v1alpha1.KernelModuleConfig: {name: "string always", parameters: "[]string"}
    v1alpha1.KubePrism: {enabled: "*bool", port: "int"}
    v1alpha1.KubeSpanFilters: {endpoints: "[]string"}
    v1alpha1.KubeletConfig: {image: "string", clusterDNS: "[]string", extraArgs: "{}string", extraMounts: "[]v1alpha1.ExtraMount", extraConfig: "{}any", credentialProviderConfig: "{}any", defaultRuntimeSeccompProfileEnabled: "*bool", registerWithFQDN: "*bool", nodeIP: "*v1alpha1.KubeletNodeIPConfig", skipNodeRegistration: "*bool", disableManifestsDirectory: "*bool"}
    v1alpha1.KubeletNodeIPConfig: {validSubnets: "[]string"}
    v1alpha1.KubernetesTalosAPIAccessConfig: {enabled: "*bool", allowedRoles: "[]string", allowedKubernetesNamespaces: "[]string"}
    v1alpha1.LinuxIDMapping: {containerID: "uint32 always", hostID: "uint32 always", size: "uint32 always"}
    v1alpha1.LoggingConfig: {destinations: "[]v1alpha1.LoggingDestination always"}
    v1alpha1.LoggingDestination: {endpoint: "*v1alpha1.Endpoint always", format: "string always", extraTags: "{}string"}
    v1alpha1.MachineConfig: {type: "string always", token: "string always", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", certSANs: "[]string always", controlPlane: "*v1alpha1.MachineControlPlaneConfig", kubelet: "*v1alpha1.KubeletConfig", pods: "[]{}any", network: "*v1alpha1.NetworkConfig", disks: "[]*v1alpha1.MachineDisk", install: "*v1alpha1.InstallConfig", files: "[]*v1alpha1.MachineFile", env: "{}string", time: "*v1alpha1.TimeConfig", sysctls: "{}string", sysfs: "{}string", registries: "v1alpha1.RegistriesConfig", systemDiskEncryption: "*v1alpha1.SystemDiskEncryptionConfig", features: "*v1alpha1.FeaturesConfig", udev: "*v1alpha1.UdevConfig", logging: "*v1alpha1.LoggingConfig", kernel: "*v1alpha1.KernelConfig", seccompProfiles: "[]*v1alpha1.MachineSeccompProfile", baseRuntimeSpecOverrides: "{}any", nodeLabels: "{}string", nodeAnnotations: "{}string", nodeTaints: "{}string"}
    v1alpha1.MachineControlPlaneConfig: {controllerManager: "*v1alpha1.MachineControllerManagerConfig", scheduler: "*v1alpha1.MachineSchedulerConfig"}
    v1alpha1.MachineControllerManagerConfig: {disabled: "*bool"}
    v1alpha1.MachineDisk: {device: "string", partitions: "[]*v1alpha1.DiskPartition"}
    v1alpha1.MachineFile: {content: "string always", permissions: "uint32 always", path: "string always", op: "string always"}
    v1alpha1.MachineSchedulerConfig: {disabled: "*bool"}
    v1alpha1.MachineSeccompProfile: {name: "string always", value: "{}any always"}
    v1alpha1.NetworkConfig: {hostname: "string", interfaces: "[]*v1alpha1.Device", nameservers: "[]string", searchDomains: "[]string", extraHostEntries: "[]*v1alpha1.ExtraHost", kubespan: "*v1alpha1.NetworkKubeSpan", disableSearchDomain: "*bool"}
    v1alpha1.NetworkDeviceSelector: {busPath: "string", hardwareAddr: "string", permanentAddr: "string", pciID: "string", driver: "string", physical: "*bool"}
    v1alpha1.NetworkKubeSpan: {enabled: "*bool", advertiseKubernetesNetworks: "*bool", allowDownPeerBypass: "*bool", harvestExtraEndpoints: "*bool", mtu: "*uint32", filters: "*v1alpha1.KubeSpanFilters"}
    v1alpha1.ProxyConfig: {disabled: "*bool", image: "string", mode: "string", extraArgs: "{}string"}
    v1alpha1.RegistriesConfig: {mirrors: "{}*v1alpha1.RegistryMirrorConfig", config: "{}*v1alpha1.RegistryConfig"}
    v1alpha1.RegistryAuthConfig: {username: "string", password: "string", auth: "string", identityToken: "string"}
    v1alpha1.RegistryConfig: {tls: "*v1alpha1.RegistryTLSConfig", auth: "*v1alpha1.RegistryAuthConfig"}
    v1alpha1.RegistryKubernetesConfig: {disabled: "*bool"}
    v1alpha1.RegistryMirrorConfig: {endpoints: "[]string always", overridePath: "*bool", skipFallback: "*bool"}
    v1alpha1.RegistryServiceConfig: {disabled: "*bool", endpoint: "string"}
    v1alpha1.RegistryTLSConfig: {clientIdentity: "*x509.PEMEncodedCertificateAndKey", ca: "v1alpha1.Base64Bytes", insecureSkipVerify: "*bool"}
    v1alpha1.ResourcesConfig: {requests: "{}any", limits: "{}any"}
    v1alpha1.Route: {network: "string always", gateway: "string always", source: "string", metric: "uint32", mtu: "uint32"}
    v1alpha1.STP: {enabled: "*bool"}
    v1alpha1.SchedulerConfig: {image: "string", extraArgs: "{}string", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig", config: "{}any"}
    v1alpha1.SystemDiskEncryptionConfig: {state: "*v1alpha1.EncryptionConfig", ephemeral: "*v1alpha1.EncryptionConfig"}
    v1alpha1.TimeConfig: {disabled: "*bool", servers: "[]string", bootTimeout: "duration"}
    v1alpha1.UdevConfig: {rules: "[]string"}
    v1alpha1.VIPEquinixMetalConfig: {apiToken: "string always"}
    v1alpha1.VIPHCloudConfig: {apiToken: "string always"}
    v1alpha1.Vlan: {addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route always", dhcp: "*bool", vlanId: "uint16 always", mtu: "uint32", vip: "*v1alpha1.DeviceVIPConfig", dhcpOptions: "*v1alpha1.DHCPOptions"}
    v1alpha1.VolumeMountConfig: {hostPath: "string always", mountPath: "string always", readonly: "bool"}
    x509.PEMEncodedCertificate: {crt: "base64 always"}
    x509.PEMEncodedCertificateAndKey: {crt: "base64 always", key: "base64 always"}
    x509.PEMEncodedKey: {key: "base64 always"}
  enums:
    block.EncryptionProviderType: {"none": 0, "luks2": 1}
    block.FilesystemType: {"none": 0, "xfs": 1, "vfat": 2, "ext4": 3, "iso9660": 4}
    nethelpers.DefaultAction: {"accept": 0, "block": 1}
    nethelpers.Protocol: {"icmp": 1, "tcp": 6, "udp": 17, "icmpv6": 58}
  scalars:
    block.ByteSize: overwritten
    cel.Expression: overwritten
    meta.URL: plain
    netip.AddrPort: unmergeable
    netip.Prefix: unmergeable
    network.PortRange: plain
    network.Prefix: unmergeable
    v1alpha1.Base64Bytes: plain
    v1alpha1.DiskSize: plain
    v1alpha1.Endpoint: plain
    v1alpha1.InstallDiskSizeMatcher: unmergeable
- release: v1.11.6
  kinds:
    EthernetConfig: network.EthernetConfigV1Alpha1
    EventSinkConfig: runtime.EventSinkV1Alpha1
    ExistingVolumeConfig: block.ExistingVolumeConfigV1Alpha1
    ExtensionServiceConfig: extensions.ServiceConfigV1Alpha1
    KmsgLogConfig: runtime.KmsgLogV1Alpha1
    KubeSpanEndpointsConfig: network.KubespanEndpointsConfigV1Alpha1
    NetworkDefaultActionConfig: network.DefaultActionConfigV1Alpha1
    NetworkRuleConfig: network.RuleConfigV1Alpha1
    PCIDriverRebindConfig: hardware.PCIDriverRebindConfigV1Alpha1
    RawVolumeConfig: block.RawVolumeConfigV1Alpha1
    SideroLinkConfig: siderolink.ConfigV1Alpha1
    SwapVolumeConfig: block.SwapVolumeConfigV1Alpha1
    TrustedRootsConfig: security.TrustedRootsConfigV1Alpha1
    UserVolumeConfig: block.UserVolumeConfigV1Alpha1
    VolumeConfig: block.VolumeConfigV1Alpha1
    WatchdogTimerConfig: runtime.WatchdogTimerV1Alpha1
    ZswapConfig: block.ZswapConfigV1Alpha1
    v1alpha1: v1alpha1.Config
  rivals:
    ExistingVolumeConfig: [UserVolumeConfig]
    UserVolumeConfig: [ExistingVolumeConfig]
  controlPlaneOnly: []
  structs:
    block.DiskSelector: {match: "cel.Expression"}
    block.EncryptionKey: {slot: "int always", static: "*block.EncryptionKeyStatic", nodeID: "*block.EncryptionKeyNodeID", kms: "*block.EncryptionKeyKMS", tpm: "*block.EncryptionKeyTPM", lockToState: "*bool"}
    block.EncryptionKeyKMS: {endpoint: "string always"}
    block.EncryptionKeyNodeID: {}
    block.EncryptionKeyStatic: {passphrase: "string"}
    block.EncryptionKeyTPM: {checkSecurebootStatusOnEnroll: "*bool"}
    block.EncryptionSpec: {provider: "block.EncryptionProviderType always", keys: "[]block.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string"}
    block.ExistingVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", discovery: "block.VolumeDiscoverySpec", mount: "block.MountSpec"}
    block.FilesystemSpec: {type: "block.FilesystemType", projectQuotaSupport: "*bool"}
    block.MountSpec: {readOnly: "*bool"}
    block.ProvisioningSpec: {diskSelector: "block.DiskSelector", grow: "*bool", minSize: "block.ByteSize", maxSize: "block.ByteSize"}
    block.RawVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.SwapVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.UserVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", filesystem: "block.FilesystemSpec", encryption: "block.EncryptionSpec"}
    block.VolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.VolumeDiscoverySpec: {volumeSelector: "block.VolumeSelector"}
    block.VolumeSelector: {match: "cel.Expression"}
    block.ZswapConfigV1Alpha1: {apiVersion: "string", kind: "string always", maxPoolPercent: "*int", shrinkerEnabled: "*bool"}
    extensions.ConfigFile: {content: "string always", mountPath: "string always"}
    extensions.ServiceConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", configFiles: "[]extensions.ConfigFile", environment: "[]string"}
    hardware.PCIDriverRebindConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", targetDriver: "string always"}
    network.DefaultActionConfigV1Alpha1: {apiVersion: "string", kind: "string always", ingress: "nethelpers.DefaultAction always"}
    network.EthernetChannelsConfig: {rx: "*uint32", tx: "*uint32", other: "*uint32", combined: "*uint32"}
    network.EthernetConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", features: "{}bool", rings: "*network.EthernetRingsConfig", channels: "*network.EthernetChannelsConfig"}
    network.EthernetRingsConfig: {rx: "*uint32", tx: "*uint32", rx-mini: "*uint32", rx-jumbo: "*uint32", rx-buf-len: "*uint32", cqe-size: "*uint32", tx-push: "*bool", rx-push: "*bool", tx-push-buf-len: "*uint32", tcp-data-split: "*bool"}
    network.IngressRule: {subnet: "netip.Prefix always", except: "network.Prefix"}
    network.KubespanEndpointsConfigV1Alpha1: {apiVersion: "string", kind: "string always", extraAnnouncedEndpoints: "[]netip.AddrPort always"}
    network.RuleConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", portSelector: "network.RulePortSelector always", ingress: "[]network.IngressRule always replace"}
    network.RulePortSelector: {ports: "[]network.PortRange always replace", protocol: "nethelpers.Protocol always"}
    runtime.EventSinkV1Alpha1: {apiVersion: "string", kind: "string always", endpoint: "string always"}
    runtime.KmsgLogV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", url: "meta.URL always"}
    runtime.WatchdogTimerV1Alpha1: {apiVersion: "string", kind: "string always", device: "string always", timeout: "duration"}
    security.TrustedRootsConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", certificates: "string always"}
    siderolink.ConfigV1Alpha1: {apiVersion: "string", kind: "string always", apiUrl: "meta.URL always", uniqueToken: "string"}
    v1alpha1.APIServerConfig: {image: "string", extraArgs: "{}string", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", certSANs: "[]string", disablePodSecurityPolicy: "*bool", admissionControl: "[]*v1alpha1.AdmissionPluginConfig", auditPolicy: "{}any replace", resources: "*v1alpha1.ResourcesConfig", authorizationConfig: "[]*v1alpha1.AuthorizationConfigAuthorizerConfig"}
    v1alpha1.AdminKubeconfigConfig: {certLifetime: "duration"}
    v1alpha1.AdmissionPluginConfig: {name: "string always", configuration: "{}any always"}
    v1alpha1.AuthorizationConfigAuthorizerConfig: {type: "string always", name: "string always", webhook: "{}any"}
    v1alpha1.Bond: {interfaces: "[]string always", deviceSelectors: "[]v1alpha1.NetworkDeviceSelector", arpIPTarget: "[]string", mode: "string always", xmitHashPolicy: "string", lacpRate: "string", adActorSystem: "string", arpValidate: "string", arpAllTargets: "string", primary: "string", primaryReselect: "string", failOverMac: "string", adSelect: "string", miimon: "uint32", updelay: "uint32", downdelay: "uint32", arpInterval: "uint32", resendIgmp: "uint32", minLinks: "uint32", lpInterval: "uint32", packetsPerSlave: "uint32", numPeerNotif: "uint8", tlbDynamicLb: "uint8", allSlavesActive: "uint8", useCarrier: "*bool", adActorSysPrio: "uint16", adUserPortKey: "uint16", peerNotifyDelay: "uint32"}
    v1alpha1.Bridge: {interfaces: "[]string always", stp: "*v1alpha1.STP", vlan: "*v1alpha1.BridgeVLAN"}
    v1alpha1.BridgePort: {master: "string"}
    v1alpha1.BridgeVLAN: {vlanFiltering: "*bool"}
    v1alpha1.CNIConfig: {name: "string", urls: "[]string", flannel: "*v1alpha1.FlannelCNIConfig"}
    v1alpha1.ClusterConfig: {id: "string", secret: "string", controlPlane: "*v1alpha1.ControlPlaneConfig always", clusterName: "string", network: "*v1alpha1.ClusterNetworkConfig", token: "string", aescbcEncryptionSecret: "string", secretboxEncryptionSecret: "string", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", aggregatorCA: "*x509.PEMEncodedCertificateAndKey", serviceAccount: "*x509.PEMEncodedKey", apiServer: "*v1alpha1.APIServerConfig", controllerManager: "*v1alpha1.ControllerManagerConfig", proxy: "*v1alpha1.ProxyConfig", scheduler: "*v1alpha1.SchedulerConfig", discovery: "*v1alpha1.ClusterDiscoveryConfig", etcd: "*v1alpha1.EtcdConfig", coreDNS: "*v1alpha1.CoreDNS", externalCloudProvider: "*v1alpha1.ExternalCloudProviderConfig", extraManifests: "[]string", extraManifestHeaders: "{}string", inlineManifests: "[]v1alpha1.ClusterInlineManifest", adminKubeconfig: "*v1alpha1.AdminKubeconfigConfig", allowSchedulingOnMasters: "*bool", allowSchedulingOnControlPlanes: "*bool"}
    v1alpha1.ClusterDiscoveryConfig: {enabled: "*bool", registries: "v1alpha1.DiscoveryRegistriesConfig always"}
    v1alpha1.ClusterInlineManifest: {name: "string always", contents: "string always"}
    v1alpha1.ClusterNetworkConfig: {cni: "*v1alpha1.CNIConfig", dnsDomain: "string always", podSubnets: "[]string always replace", serviceSubnets: "[]string always replace"}
    v1alpha1.Config: {version: "string always", debug: "*bool", persist: "*bool", machine: "*v1alpha1.MachineConfig always", cluster: "*v1alpha1.ClusterConfig always"}
    v1alpha1.ControlPlaneConfig: {endpoint: "*v1alpha1.Endpoint always", localAPIServerPort: "int"}
    v1alpha1.ControllerManagerConfig: {image: "string", extraArgs: "{}string", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig"}
    v1alpha1.CoreDNS: {disabled: "*bool", image: "string"}
    v1alpha1.DHCPOptions: {routeMetric: "uint32 always", ipv4: "*bool", ipv6: "*bool", duidv6: "string"}
    v1alpha1.Device: {interface: "string", deviceSelector: "*v1alpha1.NetworkDeviceSelector", addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route", bond: "*v1alpha1.Bond", bridge: "*v1alpha1.Bridge", bridgePort: "*v1alpha1.BridgePort", vlans: "[]*v1alpha1.Vlan", mtu: "int", dhcp: "*bool", ignore: "*bool", dummy: "*bool", dhcpOptions: "*v1alpha1.DHCPOptions", wireguard: "*v1alpha1.DeviceWireguardConfig", vip: "*v1alpha1.DeviceVIPConfig"}
    v1alpha1.DeviceVIPConfig: {ip: "string", equinixMetal: "*v1alpha1.VIPEquinixMetalConfig", hcloud: "*v1alpha1.VIPHCloudConfig"}
    v1alpha1.DeviceWireguardConfig: {privateKey: "string", listenPort: "int", firewallMark: "int", peers: "[]*v1alpha1.DeviceWireguardPeer"}
    v1alpha1.DeviceWireguardPeer: {publicKey: "string", endpoint: "string", persistentKeepaliveInterval: "duration", allowedIPs: "[]string"}
    v1alpha1.DiscoveryRegistriesConfig: {kubernetes: "v1alpha1.RegistryKubernetesConfig always", service: "v1alpha1.RegistryServiceConfig always"}
    v1alpha1.DiskPartition: {size: "v1alpha1.DiskSize", mountpoint: "string"}
    v1alpha1.EncryptionConfig: {provider: "string always", keys: "[]*v1alpha1.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string"}
    v1alpha1.EncryptionKey: {static: "*v1alpha1.EncryptionKeyStatic", nodeID: "*v1alpha1.EncryptionKeyNodeID", kms: "*v1alpha1.EncryptionKeyKMS", slot: "int always", tpm: "*v1alpha1.EncryptionKeyTPM"}
    v1alpha1.EncryptionKeyKMS: {endpoint: "string always"}
    v1alpha1.EncryptionKeyNodeID: {}
    v1alpha1.EncryptionKeyStatic: {passphrase: "string"}
    v1alpha1.EncryptionKeyTPM: {checkSecurebootStatusOnEnroll: "*bool"}
    v1alpha1.EtcdConfig: {image: "string", ca: "*x509.PEMEncodedCertificateAndKey always", extraArgs: "{}string", subnet: "string", advertisedSubnets: "[]string", listenSubnets: "[]string"}
    v1alpha1.ExternalCloudProviderConfig: {enabled: "*bool", manifests: "[]string"}
    v1alpha1.ExtraHost: {ip: "string always", aliases: "[]string always"}
    v1alpha1.ExtraMount: {destination: "string always", type: "string", source: "string", options: "[]string", uidMappings: "[]v1alpha1.LinuxIDMapping", gidMappings: "[]v1alpha1.LinuxIDMapping"}
    v1alpha1.FeaturesConfig: {rbac: "*bool", stableHostname: "*bool", kubernetesTalosAPIAccess: "*v1alpha1.KubernetesTalosAPIAccessConfig", apidCheckExtKeyUsage: "*bool", diskQuotaSupport: "*bool", kubePrism: "*v1alpha1.KubePrism", hostDNS: "*v1alpha1.HostDNSConfig", imageCache: "*v1alpha1.ImageCacheConfig", nodeAddressSortAlgorithm: "string"}
    v1alpha1.FlannelCNIConfig: {extraArgs: "[]string"}
    v1alpha1.HostDNSConfig: {enabled: "*bool", forwardKubeDNSToHost: "*bool", resolveMemberNames: "*bool"}
    v1alpha1.ImageCacheConfig: {localEnabled: "*bool"}
    v1alpha1.InstallConfig: {disk: "string", diskSelector: "*v1alpha1.InstallDiskSelector", extraKernelArgs: "[]string", image: "string", extensions: "[]v1alpha1.InstallExtensionConfig", bootloader: "*bool", wipe: "*bool always", legacyBIOSSupport: "*bool"}
    v1alpha1.InstallDiskSelector: {size: "*v1alpha1.InstallDiskSizeMatcher", name: "string", model: "string", serial: "string", modalias: "string", uuid: "string", wwid: "string", type: "string", busPath: "string"}
    v1alpha1.InstallExtensionConfig: {image: "string always"}
    v1alpha1.KernelConfig: {modules: "[]*v1alpha1.KernelModuleConfig"}
    v1alpha1.KernelModuleConfig: {name: "string always", parameters: "[]string"}
    v1alpha1.KubePrism: {enabled: "*bool", port: "int"}
    v1alpha1.KubeSpanFilters: {endpoints: "[]string"}
    v1alpha1.KubeletConfig: {image: "string", clusterDNS: "[]string", extraArgs: "{}string", extraMounts: "[]v1alpha1.ExtraMount", extraConfig: "{}any", credentialProviderConfig: "{}any", defaultRuntimeSeccompProfileEnabled: "*bool", registerWithFQDN: "*bool", nodeIP: "*v1alpha1.KubeletNodeIPConfig", skipNodeRegistration: "*bool", disableManifestsDirectory: "*bool"}
    v1alpha1.KubeletNodeIPConfig: {validSubnets: "[]string"}
    v1alpha1.KubernetesTalosAPIAccessConfig: {enabled: "*bool", allowedRoles: "[]string", allowedKubernetesNamespaces: "[]string"}
    v1alpha1.LinuxIDMapping: {containerID: "uint32 always", hostID: "uint32 always", size: "uint32 always"}
    v1alpha1.LoggingConfig: {destinations: "[]v1alpha1.LoggingDestination always"}
    v1alpha1.LoggingDestination: {endpoint: "*v1alpha1.Endpoint always", format: "string always", extraTags: "{}string"}
    v1alpha1.MachineConfig: {type: "string always", token: "string always", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", certSANs: "[]string always", controlPlane: "*v1alpha1.MachineControlPlaneConfig", kubelet: "*v1alpha1.KubeletConfig", pods: "[]{}any", network: "*v1alpha1.NetworkConfig", disks: "[]*v1alpha1.MachineDisk", install: "*v1alpha1.InstallConfig", files: "[]*v1alpha1.MachineFile", env: "{}string", time: "*v1alpha1.TimeConfig", sysctls: "{}string", sysfs: "{}string", registries: "v1alpha1.RegistriesConfig", systemDiskEncryption: "*v1alpha1.SystemDiskEncryptionConfig", features: "*v1alpha1.FeaturesConfig", udev: "*v1alpha1.UdevConfig", logging: "*v1alpha1.LoggingConfig", kernel: "*v1alpha1.KernelConfig", seccompProfiles: "[]*v1alpha1.MachineSeccompProfile", baseRuntimeSpecOverrides: "{}any", nodeLabels: "{}string", nodeAnnotations: "{}string", nodeTaints: "{}string"}
    v1alpha1.MachineControlPlaneConfig: {controllerManager: "*v1alpha1.MachineControllerManagerConfig", scheduler: "*v1alpha1.MachineSchedulerConfig"}
    v1alpha1.MachineControllerManagerConfig: {disabled: "*bool"}
    v1alpha1.MachineDisk: {device: "string", partitions: "[]*v1alpha1.DiskPartition"}
    v1alpha1.MachineFile: {content: "string always", permissions: "uint32 always", path: "string always", op: "string always"}
    v1alpha1.MachineSchedulerConfig: {disabled: "*bool"}
    v1alpha1.MachineSeccompProfile: {name: "string always", value: "{}any always"}
    v1alpha1.NetworkConfig: {hostname: "string", interfaces: "[]*v1alpha1.Device", nameservers: "[]string", searchDomains: "[]string", extraHostEntries: "[]*v1alpha1.ExtraHost", kubespan: "*v1alpha1.NetworkKubeSpan", disableSearchDomain: "*bool"}
    v1alpha1.NetworkDeviceSelector: {busPath: "string", hardwareAddr: "string", permanentAddr: "string", pciID: "string", driver: "string", physical: "*bool"}
    v1alpha1.NetworkKubeSpan: {enabled: "*bool", advertiseKubernetesNetworks: "*bool", allowDownPeerBypass: "*bool", harvestExtraEndpoints: "*bool", mtu: "*uint32", filters: "*v1alpha1.KubeSpanFilters"}
    v1alpha1.ProxyConfig: {disabled: "*bool", image: "string", mode: "string", extraArgs: "{}string"}
    v1alpha1.RegistriesConfig: {mirrors: "{}*v1alpha1.RegistryMirrorConfig", config: "{}*v1alpha1.RegistryConfig"}
    v1alpha1.RegistryAuthConfig: {username: "string", password: "string", auth: "string", identityToken: "string"}
    v1alpha1.RegistryConfig: {tls: "*v1alpha1.RegistryTLSConfig", auth: "*v1alpha1.RegistryAuthConfig"}
    v1alpha1.RegistryKubernetesConfig: {disabled: "*bool"}
    v1alpha1.RegistryMirrorConfig: {endpoints: "[]string always", overridePath: "*bool", skipFallback: "*bool"}
    v1alpha1.RegistryServiceConfig: {disabled: "*bool", endpoint: "string"}
    v1alpha1.RegistryTLSConfig: {clientIdentity: "*x509.PEMEncodedCertificateAndKey", ca: "v1alpha1.Base64Bytes", insecureSkipVerify: "*bool"}
    v1alpha1.ResourcesConfig: {requests: "{}any", limits: "{}any"}
    v1alpha1.Route: {network: "string always", gateway: "string always", source: "string", metric: "uint32", mtu: "uint32"}
    v1alpha1.STP: {enabled: "*bool"}
    v1alpha1.SchedulerConfig: {image: "string", extraArgs: "{}string", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig", config: "{}any"}
    v1alpha1.SystemDiskEncryptionConfig: {state: "*v1alpha1.EncryptionConfig", ephemeral: "*v1alpha1.EncryptionConfig"}
    v1alpha1.TimeConfig: {disabled: "*bool", servers: "[]string", bootTimeout: "duration"}
    v1alpha1.UdevConfig: {rules: "[]string"}
    v1alpha1.VIPEquinixMetalConfig: {apiToken: "string always"}
    v1alpha1.VIPHCloudConfig: {apiToken: "string always"}
    v1alpha1.Vlan: {addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route always", dhcp: "*bool", vlanId: "uint16 always", mtu: "uint32", vip: "*v1alpha1.DeviceVIPConfig", dhcpOptions: "*v1alpha1.DHCPOptions"}
    v1alpha1.VolumeMountConfig: {hostPath: "string always", mountPath: "string always", readonly: "bool"}
    x509.PEMEncodedCertificate: {crt: "base64 always"}
    x509.PEMEncodedCertificateAndKey: {crt: "base64 always", key: "base64 always"}
    x509.PEMEncodedKey: {key: "base64 always"}
  enums:
    block.EncryptionProviderType: {"none": 0, "luks2": 1}
    block.FilesystemType: {"none": 0, "xfs": 1, "vfat": 2, "ext4": 3, "iso9660": 4, "swap": 5}
    nethelpers.DefaultAction: {"accept": 0, "block": 1}
    nethelpers.Protocol: {"icmp": 1, "tcp": 6, "udp": 17, "icmpv6": 58}
  scalars:
    block.ByteSize: overwritten
    cel.Expression: overwritten
    meta.URL: plain
    netip.AddrPort: unmergeable
    netip.Prefix: unmergeable
    network.PortRange: plain
    network.Prefix: unmergeable
    v1alpha1.Base64Bytes: plain
    v1alpha1.DiskSize: plain
    v1alpha1.Endpoint: plain
    v1alpha1.InstallDiskSizeMatcher: unmergeable
- release: v1.12.6
  kinds:
    BondConfig: network.BondConfigV1Alpha1
    BridgeConfig: network.BridgeConfigV1Alpha1
    DHCPv4Config: network.DHCPv4ConfigV1Alpha1
    DHCPv6Config: network.DHCPv6ConfigV1Alpha1
    DummyLinkConfig: network.DummyLinkConfigV1Alpha1
    EthernetConfig: network.EthernetConfigV1Alpha1
    EventSinkConfig: runtime.EventSinkV1Alpha1
    ExistingVolumeConfig: block.ExistingVolumeConfigV1Alpha1
    ExtensionServiceConfig: extensions.ServiceConfigV1Alpha1
    HCloudVIPConfig: network.HCloudVIPConfigV1Alpha1
    HostnameConfig: network.HostnameConfigV1Alpha1
    KmsgLogConfig: runtime.KmsgLogV1Alpha1
    KubeSpanEndpointsConfig: network.KubespanEndpointsConfigV1Alpha1
    Layer2VIPConfig: network.Layer2VIPConfigV1Alpha1
    LinkAliasConfig: network.LinkAliasConfigV1Alpha1
    LinkConfig: network.LinkConfigV1Alpha1
    NetworkDefaultActionConfig: network.DefaultActionConfigV1Alpha1
    NetworkRuleConfig: network.RuleConfigV1Alpha1
    OOMConfig: runtime.OOMV1Alpha1
    PCIDriverRebindConfig: hardware.PCIDriverRebindConfigV1Alpha1
    RawVolumeConfig: block.RawVolumeConfigV1Alpha1
    RegistryAuthConfig: cri.RegistryAuthConfigV1Alpha1
    RegistryMirrorConfig: cri.RegistryMirrorConfigV1Alpha1
    RegistryTLSConfig: cri.RegistryTLSConfigV1Alpha1
    ResolverConfig: network.ResolverConfigV1Alpha1
    SideroLinkConfig: siderolink.ConfigV1Alpha1
    StaticHostConfig: network.StaticHostConfigV1Alpha1
    SwapVolumeConfig: block.SwapVolumeConfigV1Alpha1
    TimeSyncConfig: network.TimeSyncConfigV1Alpha1
    TrustedRootsConfig: security.TrustedRootsConfigV1Alpha1
    UserVolumeConfig: block.UserVolumeConfigV1Alpha1
    VLANConfig: network.VLANConfigV1Alpha1
    VolumeConfig: block.VolumeConfigV1Alpha1
    WatchdogTimerConfig: runtime.WatchdogTimerV1Alpha1
    WireguardConfig: network.WireguardConfigV1Alpha1
    ZswapConfig: block.ZswapConfigV1Alpha1
    v1alpha1: v1alpha1.Config
  rivals:
    BondConfig: [BridgeConfig, DummyLinkConfig, LinkConfig, VLANConfig, WireguardConfig]
    BridgeConfig: [BondConfig, DummyLinkConfig, LinkConfig, VLANConfig, WireguardConfig]
    DummyLinkConfig: [BondConfig, BridgeConfig, LinkConfig, VLANConfig, WireguardConfig]
    ExistingVolumeConfig: [UserVolumeConfig]
    HCloudVIPConfig: [Layer2VIPConfig]
    Layer2VIPConfig: [HCloudVIPConfig]
    LinkConfig: [BondConfig, BridgeConfig, DummyLinkConfig, VLANConfig, WireguardConfig]
    UserVolumeConfig: [ExistingVolumeConfig]
    VLANConfig: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, WireguardConfig]
    WireguardConfig: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, VLANConfig]
  conflicts:
    HostnameConfig: [machine.network.hostname, machine.features.stableHostname true]
    ResolverConfig: [machine.network.nameservers, machine.network.searchDomains, machine.network.disableSearchDomain true]
    TimeSyncConfig: [machine.time.disabled true, machine.time.servers, machine.time.bootTimeout]
  controlPlaneOnly: []
  structs:
    block.DiskSelector: {match: "cel.Expression"}
    block.EncryptionKey: {slot: "int always", static: "*block.EncryptionKeyStatic", nodeID: "*block.EncryptionKeyNodeID", kms: "*block.EncryptionKeyKMS", tpm: "*block.EncryptionKeyTPM", lockToState: "*bool"}
    block.EncryptionKeyKMS: {endpoint: "string always"}
    block.EncryptionKeyNodeID: {}
    block.EncryptionKeyStatic: {passphrase: "string"}
    block.EncryptionKeyTPM: {options: "*block.EncryptionKeyTPMOptions", checkSecurebootStatusOnEnroll: "*bool"}
    block.EncryptionKeyTPMOptions: {pcrs: "[]int"}
    block.EncryptionSpec: {provider: "block.EncryptionProviderType always", keys: "[]block.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string"}
    block.ExistingVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", discovery: "block.VolumeDiscoverySpec", mount: "block.MountSpec"}
    block.FilesystemSpec: {type: "block.FilesystemType", projectQuotaSupport: "*bool"}
    block.MountSpec: {readOnly: "*bool"}
    block.ProvisioningSpec: {diskSelector: "block.DiskSelector", grow: "*bool", minSize: "block.ByteSize", maxSize: "block.Size"}
    block.RawVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.SwapVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.UserVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", volumeType: "*block.VolumeType", provisioning: "block.ProvisioningSpec", filesystem: "block.FilesystemSpec", encryption: "block.EncryptionSpec"}
    block.VolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.VolumeDiscoverySpec: {volumeSelector: "block.VolumeSelector"}
    block.VolumeSelector: {match: "cel.Expression"}
    block.ZswapConfigV1Alpha1: {apiVersion: "string", kind: "string always", maxPoolPercent: "*int", shrinkerEnabled: "*bool"}
    cri.RegistryAuthConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", username: "string", password: "string", auth: "string", identityToken: "string"}
    cri.RegistryEndpoint: {url: "meta.URL always", overridePath: "*bool"}
    cri.RegistryMirrorConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", endpoints: "[]cri.RegistryEndpoint", skipFallback: "*bool"}
    cri.RegistryTLSConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", clientIdentity: "*meta.CertificateAndKey", ca: "string", insecureSkipVerify: "*bool"}
    extensions.ConfigFile: {content: "string always", mountPath: "string always"}
    extensions.ServiceConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", configFiles: "[]extensions.ConfigFile", environment: "[]string"}
    hardware.PCIDriverRebindConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", targetDriver: "string always"}
    meta.CertificateAndKey: {cert: "string", key: "string"}
    network.AddressConfig: {address: "netip.Prefix always", routePriority: "*uint32"}
    network.BondConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", links: "[]string", bondMode: "*nethelpers.BondMode", miimon: "*uint32", updelay: "*uint32", downdelay: "*uint32", useCarrier: "*bool", xmitHashPolicy: "*nethelpers.BondXmitHashPolicy", arpInterval: "*uint32", arpIpTargets: "[]netip.Addr", nsIp6Targets: "[]netip.Addr", arpValidate: "*nethelpers.ARPValidate", arpAllTargets: "*nethelpers.ARPAllTargets", lacpRate: "*nethelpers.LACPRate", failOverMac: "*nethelpers.FailOverMAC", adSelect: "*nethelpers.ADSelect", adActorSysPrio: "*uint16", adUserPortKey: "*uint16", adLACPActive: "*nethelpers.ADLACPActive", primaryReselect: "*nethelpers.PrimaryReselect", resendIGMP: "*uint32", minLinks: "*uint32", lpInterval: "*uint32", packetsPerSlave: "*uint32", numPeerNotif: "*uint8", tlbLogicalLb: "*uint8", allSlavesActive: "*uint8", peerNotifDelay: "*uint32", missedMax: "*uint8", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.BridgeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", links: "[]string", stp: "network.BridgeSTPConfig", vlan: "network.BridgeVLANConfig", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.BridgeSTPConfig: {enabled: "*bool"}
    network.BridgeVLANConfig: {filtering: "*bool"}
    network.DHCPv4ConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", routeMetric: "uint32", ignoreHostname: "*bool", clientIdentifier: "*nethelpers.ClientIdentifier", duidRaw: "nethelpers.HardwareAddr"}
    network.DHCPv6ConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", routeMetric: "uint32", ignoreHostname: "*bool", clientIdentifier: "*nethelpers.ClientIdentifier", duidRaw: "nethelpers.HardwareAddr"}
    network.DefaultActionConfigV1Alpha1: {apiVersion: "string", kind: "string always", ingress: "nethelpers.DefaultAction always"}
    network.DummyLinkConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.EthernetChannelsConfig: {rx: "*uint32", tx: "*uint32", other: "*uint32", combined: "*uint32"}
    network.EthernetConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", features: "{}bool", rings: "*network.EthernetRingsConfig", channels: "*network.EthernetChannelsConfig", wakeOnLan: "[]nethelpers.WOLMode"}
    network.EthernetRingsConfig: {rx: "*uint32", tx: "*uint32", rx-mini: "*uint32", rx-jumbo: "*uint32", rx-buf-len: "*uint32", cqe-size: "*uint32", tx-push: "*bool", rx-push: "*bool", tx-push-buf-len: "*uint32", tcp-data-split: "*bool"}
    network.HCloudVIPConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", link: "string always", apiToken: "string always"}
    network.HostnameConfigV1Alpha1: {apiVersion: "string", kind: "string always", auto: "*nethelpers.AutoHostnameKind", hostname: "string"}
    network.IngressRule: {subnet: "netip.Prefix always", except: "network.Prefix"}
    network.KubespanEndpointsConfigV1Alpha1: {apiVersion: "string", kind: "string always", extraAnnouncedEndpoints: "[]netip.AddrPort always"}
    network.Layer2VIPConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", link: "string always"}
    network.LinkAliasConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", selector: "network.LinkSelector"}
    network.LinkConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.LinkSelector: {match: "cel.Expression"}
    network.NTPConfig: {servers: "[]string"}
    network.NameserverConfig: {address: "network.Addr always"}
    network.PTPConfig: {devices: "[]string"}
    network.ResolverConfigV1Alpha1: {apiVersion: "string", kind: "string always", nameservers: "[]network.NameserverConfig", searchDomains: "network.SearchDomainsConfig"}
    network.RouteConfig: {destination: "network.Prefix", gateway: "network.Addr", source: "network.Addr", metric: "uint32", mtu: "uint32", table: "nethelpers.RoutingTable"}
    network.RuleConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", portSelector: "network.RulePortSelector always", ingress: "[]network.IngressRule always replace"}
    network.RulePortSelector: {ports: "[]network.PortRange always replace", protocol: "nethelpers.Protocol always"}
    network.SearchDomainsConfig: {domains: "[]string", disableDefault: "*bool"}
    network.StaticHostConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hostnames: "[]string always"}
    network.TimeSyncConfigV1Alpha1: {apiVersion: "string", kind: "string always", enabled: "*bool", bootTimeout: "duration", ntp: "*network.NTPConfig", ptp: "*network.PTPConfig"}
    network.VLANConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", vlanID: "uint16", vlanMode: "*nethelpers.VLANProtocol", parent: "string", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.WireguardConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", privateKey: "string", listenPort: "int", firewallMark: "int", peers: "[]network.WireguardPeer", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.WireguardPeer: {publicKey: "string", presharedKey: "string", endpoint: "network.AddrPort", persistentKeepaliveInterval: "duration", allowedIPs: "[]network.Prefix"}
    runtime.EventSinkV1Alpha1: {apiVersion: "string", kind: "string always", endpoint: "string always"}
    runtime.KmsgLogV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", url: "meta.URL always"}
    runtime.OOMV1Alpha1: {apiVersion: "string", kind: "string always", triggerExpression: "cel.Expression", cgroupRankingExpression: "cel.Expression", sampleInterval: "duration"}
    runtime.WatchdogTimerV1Alpha1: {apiVersion: "string", kind: "string always", device: "string always", timeout: "duration"}
    security.TrustedRootsConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", certificates: "string always"}
    siderolink.ConfigV1Alpha1: {apiVersion: "string", kind: "string always", apiUrl: "meta.URL always", uniqueToken: "string"}
    v1alpha1.APIServerConfig: {image: "string", extraArgs: "{}string", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", certSANs: "[]string", disablePodSecurityPolicy: "*bool", admissionControl: "[]*v1alpha1.AdmissionPluginConfig", auditPolicy: "{}any replace", resources: "*v1alpha1.ResourcesConfig", authorizationConfig: "[]*v1alpha1.AuthorizationConfigAuthorizerConfig"}
    v1alpha1.AdminKubeconfigConfig: {certLifetime: "duration"}
    v1alpha1.AdmissionPluginConfig: {name: "string always", configuration: "{}any always"}
    v1alpha1.AuthorizationConfigAuthorizerConfig: {type: "string always", name: "string always", webhook: "{}any"}
    v1alpha1.Bond: {interfaces: "[]string always", deviceSelectors: "[]v1alpha1.NetworkDeviceSelector", arpIPTarget: "[]string", mode: "string always", xmitHashPolicy: "string", lacpRate: "string", adActorSystem: "string", arpValidate: "string", arpAllTargets: "string", primary: "string", primaryReselect: "string", failOverMac: "string", adSelect: "string", miimon: "uint32", updelay: "uint32", downdelay: "uint32", arpInterval: "uint32", resendIgmp: "uint32", minLinks: "uint32", lpInterval: "uint32", packetsPerSlave: "uint32", numPeerNotif: "uint8", tlbDynamicLb: "uint8", allSlavesActive: "uint8", useCarrier: "*bool", adActorSysPrio: "uint16", adUserPortKey: "uint16", peerNotifyDelay: "uint32"}
    v1alpha1.Bridge: {interfaces: "[]string always", stp: "*v1alpha1.STP", vlan: "*v1alpha1.BridgeVLAN"}
    v1alpha1.BridgePort: {master: "string"}
    v1alpha1.BridgeVLAN: {vlanFiltering: "*bool"}
    v1alpha1.CNIConfig: {name: "string", urls: "[]string", flannel: "*v1alpha1.FlannelCNIConfig"}
    v1alpha1.ClusterConfig: {id: "string", secret: "string", controlPlane: "*v1alpha1.ControlPlaneConfig always", clusterName: "string", network: "*v1alpha1.ClusterNetworkConfig", token: "string", aescbcEncryptionSecret: "string", secretboxEncryptionSecret: "string", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", aggregatorCA: "*x509.PEMEncodedCertificateAndKey", serviceAccount: "*x509.PEMEncodedKey", apiServer: "*v1alpha1.APIServerConfig", controllerManager: "*v1alpha1.ControllerManagerConfig", proxy: "*v1alpha1.ProxyConfig", scheduler: "*v1alpha1.SchedulerConfig", discovery: "*v1alpha1.ClusterDiscoveryConfig", etcd: "*v1alpha1.EtcdConfig", coreDNS: "*v1alpha1.CoreDNS", externalCloudProvider: "*v1alpha1.ExternalCloudProviderConfig", extraManifests: "[]string", extraManifestHeaders: "{}string", inlineManifests: "[]v1alpha1.ClusterInlineManifest", adminKubeconfig: "*v1alpha1.AdminKubeconfigConfig", allowSchedulingOnMasters: "*bool", allowSchedulingOnControlPlanes: "*bool"}
    v1alpha1.ClusterDiscoveryConfig: {enabled: "*bool", registries: "v1alpha1.DiscoveryRegistriesConfig always"}
    v1alpha1.ClusterInlineManifest: {name: "string always", contents: "string always"}
    v1alpha1.ClusterNetworkConfig: {cni: "*v1alpha1.CNIConfig", dnsDomain: "string always", podSubnets: "[]string always replace", serviceSubnets: "[]string always replace"}
    v1alpha1.Config: {version: "string always", debug: "*bool", persist: "*bool", machine: "*v1alpha1.MachineConfig always", cluster: "*v1alpha1.ClusterConfig always"}
    v1alpha1.ControlPlaneConfig: {endpoint: "*v1alpha1.Endpoint always", localAPIServerPort: "int"}
    v1alpha1.ControllerManagerConfig: {image: "string", extraArgs: "{}string", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig"}
    v1alpha1.CoreDNS: {disabled: "*bool", image: "string"}
    v1alpha1.DHCPOptions: {routeMetric: "uint32 always", ipv4: "*bool", ipv6: "*bool", duidv6: "string"}
    v1alpha1.Device: {interface: "string", deviceSelector: "*v1alpha1.NetworkDeviceSelector", addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route", bond: "*v1alpha1.Bond", bridge: "*v1alpha1.Bridge", bridgePort: "*v1alpha1.BridgePort", vlans: "[]*v1alpha1.Vlan", mtu: "int", dhcp: "*bool", ignore: "*bool", dummy: "*bool", dhcpOptions: "*v1alpha1.DHCPOptions", wireguard: "*v1alpha1.DeviceWireguardConfig", vip: "*v1alpha1.DeviceVIPConfig"}
    v1alpha1.DeviceVIPConfig: {ip: "string", equinixMetal: "*v1alpha1.VIPEquinixMetalConfig", hcloud: "*v1alpha1.VIPHCloudConfig"}
    v1alpha1.DeviceWireguardConfig: {privateKey: "string", listenPort: "int", firewallMark: "int", peers: "[]*v1alpha1.DeviceWireguardPeer"}
    v1alpha1.DeviceWireguardPeer: {publicKey: "string", endpoint: "string", persistentKeepaliveInterval: "duration", allowedIPs: "[]string"}
    v1alpha1.DiscoveryRegistriesConfig: {kubernetes: "v1alpha1.RegistryKubernetesConfig always", service: "v1alpha1.RegistryServiceConfig always"}
    v1alpha1.DiskPartition: {size: "v1alpha1.DiskSize", mountpoint: "string"}
    v1alpha1.EncryptionConfig: {provider: "string always", keys: "[]*v1alpha1.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string"}
    v1alpha1.EncryptionKey: {static: "*v1alpha1.EncryptionKeyStatic", nodeID: "*v1alpha1.EncryptionKeyNodeID", kms: "*v1alpha1.EncryptionKeyKMS", slot: "int always", tpm: "*v1alpha1.EncryptionKeyTPM"}
    v1alpha1.EncryptionKeyKMS: {endpoint: "string always"}
    v1alpha1.EncryptionKeyNodeID: {}
    v1alpha1.EncryptionKeyStatic: {passphrase: "string"}
    v1alpha1.EncryptionKeyTPM: {checkSecurebootStatusOnEnroll: "*bool"}
    v1alpha1.EtcdConfig: {image: "string", ca: "*x509.PEMEncodedCertificateAndKey always", extraArgs: "{}string", subnet: "string", advertisedSubnets: "[]string", listenSubnets: "[]string"}
    v1alpha1.ExternalCloudProviderConfig: {enabled: "*bool", manifests: "[]string"}
    v1alpha1.ExtraHost: {ip: "string always", aliases: "[]string always"}
    v1alpha1.ExtraMount: {destination: "string always", type: "string", source: "string", options: "[]string", uidMappings: "[]v1alpha1.LinuxIDMapping", gidMappings: "[]v1alpha1.LinuxIDMapping"}
    v1alpha1.FeaturesConfig: {rbac: "*bool", stableHostname: "*bool", kubernetesTalosAPIAccess: "*v1alpha1.KubernetesTalosAPIAccessConfig", apidCheckExtKeyUsage: "*bool", diskQuotaSupport: "*bool", kubePrism: "*v1alpha1.KubePrism", hostDNS: "*v1alpha1.HostDNSConfig", imageCache: "*v1alpha1.ImageCacheConfig", nodeAddressSortAlgorithm: "string"}
    v1alpha1.FlannelCNIConfig: {extraArgs: "[]string"}
    v1alpha1.HostDNSConfig: {enabled: "*bool", forwardKubeDNSToHost: "*bool", resolveMemberNames: "*bool"}
    v1alpha1.ImageCacheConfig: {localEnabled: "*bool"}
    v1alpha1.InstallConfig: {disk: "string", diskSelector: "*v1alpha1.InstallDiskSelector", extraKernelArgs: "[]string", image: "string", extensions: "[]v1alpha1.InstallExtensionConfig", bootloader: "*bool", wipe: "*bool always", legacyBIOSSupport: "*bool", grubUseUKICmdline: "*bool"}
    v1alpha1.InstallDiskSelector: {size: "*v1alpha1.InstallDiskSizeMatcher", name: "string", model: "string", serial: "string", modalias: "string", uuid: "string", wwid: "string", type: "string", busPath: "string"}
    v1alpha1.InstallExtensionConfig: {image: "string always"}
    v1alpha1.KernelConfig: {modules: "[]*v1alpha1.KernelModuleConfig"}
    v1alpha1.KernelModuleConfig: {name: "string always", parameters: "[]string"}
    v1alpha1.KubePrism: {enabled: "*bool", port: "int"}
    v1alpha1.KubeSpanFilters: {endpoints: "[]string", excludeAdvertisedNetworks: "[]string"}
    v1alpha1.KubeletConfig: {image: "string", clusterDNS: "[]string", extraArgs: "{}string", extraMounts: "[]v1alpha1.ExtraMount", extraConfig: "{}any", credentialProviderConfig: "{}any", defaultRuntimeSeccompProfileEnabled: "*bool", registerWithFQDN: "*bool", nodeIP: "*v1alpha1.KubeletNodeIPConfig", skipNodeRegistration: "*bool", disableManifestsDirectory: "*bool"}
    v1alpha1.KubeletNodeIPConfig: {validSubnets: "[]string"}
    v1alpha1.KubernetesTalosAPIAccessConfig: {enabled: "*bool", allowedRoles: "[]string", allowedKubernetesNamespaces: "[]string"}
    v1alpha1.LinuxIDMapping: {containerID: "uint32 always", hostID: "uint32 always", size: "uint32 always"}
    v1alpha1.LoggingConfig: {destinations: "[]v1alpha1.LoggingDestination always"}
    v1alpha1.LoggingDestination: {endpoint: "*v1alpha1.Endpoint always", format: "string always", extraTags: "{}string"}
    v1alpha1.MachineConfig: {type: "string always", token: "string always", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", certSANs: "[]string always", controlPlane: "*v1alpha1.MachineControlPlaneConfig", kubelet: "*v1alpha1.KubeletConfig", pods: "[]{}any", network: "*v1alpha1.NetworkConfig", disks: "[]*v1alpha1.MachineDisk", install: "*v1alpha1.InstallConfig", files: "[]*v1alpha1.MachineFile", env: "{}string", time: "*v1alpha1.TimeConfig", sysctls: "{}string", sysfs: "{}string", registries: "v1alpha1.RegistriesConfig", systemDiskEncryption: "*v1alpha1.SystemDiskEncryptionConfig", features: "*v1alpha1.FeaturesConfig", udev: "*v1alpha1.UdevConfig", logging: "*v1alpha1.LoggingConfig", kernel: "*v1alpha1.KernelConfig", seccompProfiles: "[]*v1alpha1.MachineSeccompProfile", baseRuntimeSpecOverrides: "{}any", nodeLabels: "{}string", nodeAnnotations: "{}string", nodeTaints: "{}string"}
    v1alpha1.MachineControlPlaneConfig: {controllerManager: "*v1alpha1.MachineControllerManagerConfig", scheduler: "*v1alpha1.MachineSchedulerConfig"}
    v1alpha1.MachineControllerManagerConfig: {disabled: "*bool"}
    v1alpha1.MachineDisk: {device: "string", partitions: "[]*v1alpha1.DiskPartition"}
    v1alpha1.MachineFile: {content: "string always", permissions: "uint32 always", path: "string always", op: "string always"}
    v1alpha1.MachineSchedulerConfig: {disabled: "*bool"}
    v1alpha1.MachineSeccompProfile: {name: "string always", value: "{}any always"}
    v1alpha1.NetworkConfig: {hostname: "string", interfaces: "[]*v1alpha1.Device", nameservers: "[]string", searchDomains: "[]string", extraHostEntries: "[]*v1alpha1.ExtraHost", kubespan: "*v1alpha1.NetworkKubeSpan", disableSearchDomain: "*bool"}
    v1alpha1.NetworkDeviceSelector: {busPath: "string", hardwareAddr: "string", permanentAddr: "string", pciID: "string", driver: "string", physical: "*bool"}
    v1alpha1.NetworkKubeSpan: {enabled: "*bool", advertiseKubernetesNetworks: "*bool", allowDownPeerBypass: "*bool", harvestExtraEndpoints: "*bool", mtu: "*uint32", filters: "*v1alpha1.KubeSpanFilters"}
    v1alpha1.ProxyConfig: {disabled: "*bool", image: "string", mode: "string", extraArgs: "{}string"}
    v1alpha1.RegistriesConfig: {mirrors: "{}*v1alpha1.RegistryMirrorConfig", config: "{}*v1alpha1.RegistryConfig"}
    v1alpha1.RegistryAuthConfig: {username: "string", password: "string", auth: "string", identityToken: "string"}
    v1alpha1.RegistryConfig: {tls: "*v1alpha1.RegistryTLSConfig", auth: "*v1alpha1.RegistryAuthConfig"}
    v1alpha1.RegistryKubernetesConfig: {disabled: "*bool"}
    v1alpha1.RegistryMirrorConfig: {endpoints: "[]string always", overridePath: "*bool", skipFallback: "*bool"}
    v1alpha1.RegistryServiceConfig: {disabled: "*bool", endpoint: "string"}
    v1alpha1.RegistryTLSConfig: {clientIdentity: "*x509.PEMEncodedCertificateAndKey", ca: "v1alpha1.Base64Bytes", insecureSkipVerify: "*bool"}
    v1alpha1.ResourcesConfig: {requests: "{}any", limits: "{}any"}
    v1alpha1.Route: {network: "string always", gateway: "string always", source: "string", metric: "uint32", mtu: "uint32"}
    v1alpha1.STP: {enabled: "*bool"}
    v1alpha1.SchedulerConfig: {image: "string", extraArgs: "{}string", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig", config: "{}any"}
    v1alpha1.SystemDiskEncryptionConfig: {state: "*v1alpha1.EncryptionConfig", ephemeral: "*v1alpha1.EncryptionConfig"}
    v1alpha1.TimeConfig: {disabled: "*bool", servers: "[]string", bootTimeout: "duration"}
    v1alpha1.UdevConfig: {rules: "[]string"}
    v1alpha1.VIPEquinixMetalConfig: {apiToken: "string always"}
    v1alpha1.VIPHCloudConfig: {apiToken: "string always"}
    v1alpha1.Vlan: {addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route always", dhcp: "*bool", vlanId: "uint16 always", mtu: "uint32", vip: "*v1alpha1.DeviceVIPConfig", dhcpOptions: "*v1alpha1.DHCPOptions"}
    v1alpha1.VolumeMountConfig: {hostPath: "string always", mountPath: "string always", readonly: "bool"}
    x509.PEMEncodedCertificate: {crt: "base64 always"}
    x509.PEMEncodedCertificateAndKey: {crt: "base64 always", key: "base64 always"}
    x509.PEMEncodedKey: {key: "base64 always"}
  enums:
    block.EncryptionProviderType: {"none": 0, "luks2": 1}
    block.FilesystemType: {"none": 0, "xfs": 1, "vfat": 2, "ext4": 3, "iso9660": 4, "swap": 5}
    block.VolumeType: {"partition": 0, "disk": 1, "tmpfs": 2, "directory": 3, "symlink": 4, "overlay": 5}
    nethelpers.ADLACPActive: {"off": 0, "on": 1}
    nethelpers.ADSelect: {"stable": 0, "bandwidth": 1, "count": 2}
    nethelpers.ARPAllTargets: {"any": 0, "all": 1}
    nethelpers.ARPValidate: {"none": 0, "active": 1, "backup": 2, "all": 3, "filter": 4, "filter-active": 5, "filter-backup": 6}
    nethelpers.AutoHostnameKind: {"off": 0, "talos-addr": 1, "stable": 2}
    nethelpers.BondMode: {"balance-rr": 0, "active-backup": 1, "balance-xor": 2, "broadcast": 3, "802.3ad": 4, "balance-tlb": 5, "balance-alb": 6}
    nethelpers.BondXmitHashPolicy: {"layer2": 0, "layer3+4": 1, "layer2+3": 2, "encap2+3": 3, "encap3+4": 4}
    nethelpers.ClientIdentifier: {"none": 0, "mac": 1, "duid": 2}
    nethelpers.DefaultAction: {"accept": 0, "block": 1}
    nethelpers.FailOverMAC: {"none": 0, "active": 1, "follow": 2}
    nethelpers.LACPRate: {"slow": 0, "fast": 1}
    nethelpers.PrimaryReselect: {"always": 0, "better": 1, "failure": 2}
    nethelpers.Protocol: {"icmp": 1, "tcp": 6, "udp": 17, "icmpv6": 58}
    nethelpers.RoutingTable: {"unspec": 0, "1": 1, "2": 2, "3": 3, "4": 4, "5": 5, "6": 6, "7": 7, "8": 8, "9": 9, "10": 10, "11": 11, "12": 12, "13": 13, "14": 14, "15": 15, "16": 16, "17": 17, "18": 18, "19": 19, "20": 20, "21": 21, "22": 22, "23": 23, "24": 24, "25": 25, "26": 26, "27": 27, "28": 28, "29": 29, "30": 30, "31": 31, "32": 32, "33": 33, "34": 34, "35": 35, "36": 36, "37": 37, "38": 38, "39": 39, "40": 40, "41": 41, "42": 42, "43": 43, "44": 44, "45": 45, "46": 46, "47": 47, "48": 48, "49": 49, "50": 50, "51": 51, "52": 52, "53": 53, "54": 54, "55": 55, "56": 56, "57": 57, "58": 58, "59": 59, "60": 60, "61": 61, "62": 62, "63": 63, "64": 64, "65": 65, "66": 66, "67": 67, "68": 68, "69": 69, "70": 70, "71": 71, "72": 72, "73": 73, "74": 74, "75": 75, "76": 76, "77": 77, "78": 78, "79": 79, "80": 80, "81": 81, "82": 82, "83": 83, "84": 84, "85": 85, "86": 86, "87": 87, "88": 88, "89": 89, "90": 90, "91": 91, "92": 92, "93": 93, "94": 94, "95": 95, "96": 96, "97": 97, "98": 98, "99": 99, "100": 100, "101": 101, "102": 102, "103": 103, "104": 104, "105": 105, "106": 106, "107": 107, "108": 108, "109": 109, "110": 110, "111": 111, "112": 112, "113": 113, "114": 114, "115": 115, "116": 116, "117": 117, "118": 118, "119": 119, "120": 120, "121": 121, "122": 122, "123": 123, "124": 124, "125": 125, "126": 126, "127": 127, "128": 128, "129": 129, "130": 130, "131": 131, "132": 132, "133": 133, "134": 134, "135": 135, "136": 136, "137": 137, "138": 138, "139": 139, "140": 140, "141": 141, "142": 142, "143": 143, "144": 144, "145": 145, "146": 146, "147": 147, "148": 148, "149": 149, "150": 150, "151": 151, "152": 152, "153": 153, "154": 154, "155": 155, "156": 156, "157": 157, "158": 158, "159": 159, "160": 160, "161": 161, "162": 162, "163": 163, "164": 164, "165": 165, "166": 166, "167": 167, "168": 168, "169": 169, "170": 170, "171": 171, "172": 172, "173": 173, "174": 174, "175": 175, "176": 176, "177": 177, "178": 178, "179": 179, "180": 180, "181": 181, "182": 182, "183": 183, "184": 184, "185": 185, "186": 186, "187": 187, "188": 188, "189": 189, "190": 190, "191": 191, "192": 192, "193": 193, "194": 194, "195": 195, "196": 196, "197": 197, "198": 198, "199": 199, "200": 200, "201": 201, "202": 202, "203": 203, "204": 204, "205": 205, "206": 206, "207": 207, "208": 208, "209": 209, "210": 210, "211": 211, "212": 212, "213": 213, "214": 214, "215": 215, "216": 216, "217": 217, "218": 218, "219": 219, "220": 220, "221": 221, "222": 222, "223": 223, "224": 224, "225": 225, "226": 226, "227": 227, "228": 228, "229": 229, "230": 230, "231": 231, "232": 232, "233": 233, "234": 234, "235": 235, "236": 236, "237": 237, "238": 238, "239": 239, "240": 240, "241": 241, "242": 242, "243": 243, "244": 244, "245": 245, "246": 246, "247": 247, "248": 248, "249": 249, "250": 250, "251": 251, "252": 252, "default": 253, "main": 254, "local": 255}
    nethelpers.VLANProtocol: {"802.1q": 33024, "802.1ad": 34984}
    nethelpers.WOLMode: {"phy": 1, "unicast": 2, "multicast": 4, "broadcast": 8, "magic": 32, "magicsecure": 64, "filter": 128}
  scalars:
    block.ByteSize: overwritten
    block.Size: plain
    cel.Expression: overwritten
    meta.URL: plain
    nethelpers.HardwareAddr: plain
    netip.Addr: unmergeable
    netip.AddrPort: unmergeable
    netip.Prefix: unmergeable
    network.Addr: unmergeable
    network.AddrPort: unmergeable
    network.PortRange: plain
    network.Prefix: unmergeable
    v1alpha1.Base64Bytes: plain
    v1alpha1.DiskSize: plain
    v1alpha1.Endpoint: plain
    v1alpha1.InstallDiskSizeMatcher: unmergeable
- release: v1.13.0
  kinds:
    BlackholeRouteConfig: network.BlackholeRouteConfigV1Alpha1
    BondConfig: network.BondConfigV1Alpha1
    BridgeConfig: network.BridgeConfigV1Alpha1
    DHCPv4Config: network.DHCPv4ConfigV1Alpha1
    DHCPv6Config: network.DHCPv6ConfigV1Alpha1
    DummyLinkConfig: network.DummyLinkConfigV1Alpha1
    EnvironmentConfig: runtime.EnvironmentV1Alpha1
    EthernetConfig: network.EthernetConfigV1Alpha1
    EventSinkConfig: runtime.EventSinkV1Alpha1
    ExistingVolumeConfig: block.ExistingVolumeConfigV1Alpha1
    ExtensionServiceConfig: extensions.ServiceConfigV1Alpha1
    ExternalVolumeConfig: block.ExternalVolumeConfigV1Alpha1
    HCloudVIPConfig: network.HCloudVIPConfigV1Alpha1
    HostnameConfig: network.HostnameConfigV1Alpha1
    ImageVerificationConfig: security.ImageVerificationConfigV1Alpha1
    KmsgLogConfig: runtime.KmsgLogV1Alpha1
    KubeSpanConfig: network.KubeSpanConfigV1Alpha1
    KubeSpanEndpointsConfig: network.KubespanEndpointsConfigV1Alpha1
    Layer2VIPConfig: network.Layer2VIPConfigV1Alpha1
    LinkAliasConfig: network.LinkAliasConfigV1Alpha1
    LinkConfig: network.LinkConfigV1Alpha1
    NetworkDefaultActionConfig: network.DefaultActionConfigV1Alpha1
    NetworkRuleConfig: network.RuleConfigV1Alpha1
    OOMConfig: runtime.OOMV1Alpha1
    PCIDriverRebindConfig: hardware.PCIDriverRebindConfigV1Alpha1
    RawVolumeConfig: block.RawVolumeConfigV1Alpha1
    RegistryAuthConfig: cri.RegistryAuthConfigV1Alpha1
    RegistryMirrorConfig: cri.RegistryMirrorConfigV1Alpha1
    RegistryTLSConfig: cri.RegistryTLSConfigV1Alpha1
    ResolverConfig: network.ResolverConfigV1Alpha1
    RoutingRuleConfig: network.RoutingRuleConfigV1Alpha1
    SideroLinkConfig: siderolink.ConfigV1Alpha1
    StaticHostConfig: network.StaticHostConfigV1Alpha1
    SwapVolumeConfig: block.SwapVolumeConfigV1Alpha1
    TCPProbeConfig: network.TCPProbeConfigV1Alpha1
    TimeSyncConfig: network.TimeSyncConfigV1Alpha1
    TrustedRootsConfig: security.TrustedRootsConfigV1Alpha1
    UserVolumeConfig: block.UserVolumeConfigV1Alpha1
    VLANConfig: network.VLANConfigV1Alpha1
    VRFConfig: network.VRFConfigV1Alpha1
    VolumeConfig: block.VolumeConfigV1Alpha1
    WatchdogTimerConfig: runtime.WatchdogTimerV1Alpha1
    WireguardConfig: network.WireguardConfigV1Alpha1
    ZswapConfig: block.ZswapConfigV1Alpha1
    v1alpha1: v1alpha1.Config
  rivals:
    BondConfig: [BridgeConfig, DummyLinkConfig, LinkConfig, VLANConfig, VRFConfig, WireguardConfig]
    BridgeConfig: [BondConfig, DummyLinkConfig, LinkConfig, VLANConfig, VRFConfig, WireguardConfig]
    DummyLinkConfig: [BondConfig, BridgeConfig, LinkConfig, VLANConfig, VRFConfig, WireguardConfig]
    ExistingVolumeConfig: [UserVolumeConfig]
    HCloudVIPConfig: [Layer2VIPConfig]
    Layer2VIPConfig: [HCloudVIPConfig]
    LinkConfig: [BondConfig, BridgeConfig, DummyLinkConfig, VLANConfig, VRFConfig, WireguardConfig]
    UserVolumeConfig: [ExistingVolumeConfig]
    VLANConfig: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, VRFConfig, WireguardConfig]
    VRFConfig: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, VLANConfig, WireguardConfig]
    WireguardConfig: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, VLANConfig, VRFConfig]
  conflicts:
    HostnameConfig: [machine.network.hostname, machine.features.stableHostname true]
    KubeSpanConfig: [machine.network.kubespan]
    ResolverConfig: [machine.network.nameservers, machine.network.searchDomains, machine.network.disableSearchDomain true]
    TimeSyncConfig: [machine.time.disabled true, machine.time.servers, machine.time.bootTimeout]
  controlPlaneOnly: []
  structs:
    block.DiskSelector: {match: "cel.Expression"}
    block.EncryptionKey: {slot: "int always", static: "*block.EncryptionKeyStatic", nodeID: "*block.EncryptionKeyNodeID", kms: "*block.EncryptionKeyKMS", tpm: "*block.EncryptionKeyTPM", lockToState: "*bool"}
    block.EncryptionKeyKMS: {endpoint: "string always"}
    block.EncryptionKeyNodeID: {}
    block.EncryptionKeyStatic: {passphrase: "string"}
    block.EncryptionKeyTPM: {options: "*block.EncryptionKeyTPMOptions", checkSecurebootStatusOnEnroll: "*bool"}
    block.EncryptionKeyTPMOptions: {pcrs: "[]int"}
    block.EncryptionSpec: {provider: "block.EncryptionProviderType always", keys: "[]block.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string"}
    block.ExistingMountSpec: {readOnly: "*bool", disableAccessTime: "*bool", secure: "*bool"}
    block.ExistingVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", discovery: "block.VolumeDiscoverySpec", mount: "block.ExistingMountSpec"}
    block.ExternalMountSpec: {readOnly: "*bool", disableAccessTime: "*bool", secure: "*bool", virtiofs: "*block.VirtiofsMountSpec"}
    block.ExternalVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", filesystemType: "block.FilesystemType always", mount: "block.ExternalMountSpec"}
    block.FilesystemSpec: {type: "block.FilesystemType", projectQuotaSupport: "*bool"}
    block.MountSpec: {secure: "*bool"}
    block.ProvisioningSpec: {diskSelector: "block.DiskSelector", grow: "*bool", minSize: "block.ByteSize", maxSize: "block.Size"}
    block.RawVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.SwapVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.UserMountSpec: {disableAccessTime: "*bool", secure: "*bool"}
    block.UserVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", volumeType: "*block.VolumeType", provisioning: "block.ProvisioningSpec", filesystem: "block.FilesystemSpec", encryption: "block.EncryptionSpec", mount: "block.UserMountSpec"}
    block.VirtiofsMountSpec: {tag: "string always"}
    block.VolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec", mount: "block.MountSpec"}
    block.VolumeDiscoverySpec: {volumeSelector: "block.VolumeSelector"}
    block.VolumeSelector: {match: "cel.Expression"}
    block.ZswapConfigV1Alpha1: {apiVersion: "string", kind: "string always", maxPoolPercent: "*int", shrinkerEnabled: "*bool"}
    cri.RegistryAuthConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", username: "string", password: "string", auth: "string", identityToken: "string"}
    cri.RegistryEndpoint: {url: "meta.URL always", overridePath: "*bool"}
    cri.RegistryMirrorConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", endpoints: "[]cri.RegistryEndpoint", skipFallback: "*bool"}
    cri.RegistryTLSConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", clientIdentity: "*meta.CertificateAndKey", ca: "string", insecureSkipVerify: "*bool"}
    extensions.ConfigFile: {content: "string always", mountPath: "string always"}
    extensions.ServiceConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", configFiles: "[]extensions.ConfigFile", environment: "[]string"}
    hardware.PCIDriverRebindConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", targetDriver: "string always"}
    meta.CertificateAndKey: {cert: "string", key: "string"}
    network.AddressConfig: {address: "netip.Prefix always", routePriority: "*uint32"}
    network.BlackholeRouteConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", metric: "uint32"}
    network.BondConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", links: "[]string", bondMode: "*nethelpers.BondMode", miimon: "*uint32", updelay: "*uint32", downdelay: "*uint32", useCarrier: "*bool", xmitHashPolicy: "*nethelpers.BondXmitHashPolicy", arpInterval: "*uint32", arpIpTargets: "[]netip.Addr", nsIp6Targets: "[]netip.Addr", arpValidate: "*nethelpers.ARPValidate", arpAllTargets: "*nethelpers.ARPAllTargets", lacpRate: "*nethelpers.LACPRate", failOverMac: "*nethelpers.FailOverMAC", adSelect: "*nethelpers.ADSelect", adActorSysPrio: "*uint16", adUserPortKey: "*uint16", adLACPActive: "*nethelpers.ADLACPActive", primaryReselect: "*nethelpers.PrimaryReselect", resendIGMP: "*uint32", minLinks: "*uint32", lpInterval: "*uint32", packetsPerSlave: "*uint32", numPeerNotif: "*uint8", tlbLogicalLb: "*uint8", allSlavesActive: "*uint8", peerNotifDelay: "*uint32", missedMax: "*uint8", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.BridgeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", links: "[]string", stp: "network.BridgeSTPConfig", vlan: "network.BridgeVLANConfig", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.BridgeSTPConfig: {enabled: "*bool"}
    network.BridgeVLANConfig: {filtering: "*bool"}
    network.DHCPv4ConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", routeMetric: "uint32", ignoreHostname: "*bool", clientIdentifier: "*nethelpers.ClientIdentifier", duidRaw: "nethelpers.HardwareAddr"}
    network.DHCPv6ConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", routeMetric: "uint32", ignoreHostname: "*bool", clientIdentifier: "*nethelpers.ClientIdentifier", duidRaw: "nethelpers.HardwareAddr"}
    network.DefaultActionConfigV1Alpha1: {apiVersion: "string", kind: "string always", ingress: "nethelpers.DefaultAction always"}
    network.DummyLinkConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.EthernetChannelsConfig: {rx: "*uint32", tx: "*uint32", other: "*uint32", combined: "*uint32"}
    network.EthernetConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", features: "{}bool", rings: "*network.EthernetRingsConfig", channels: "*network.EthernetChannelsConfig", wakeOnLan: "[]nethelpers.WOLMode"}
    network.EthernetRingsConfig: {rx: "*uint32", tx: "*uint32", rx-mini: "*uint32", rx-jumbo: "*uint32", rx-buf-len: "*uint32", cqe-size: "*uint32", tx-push: "*bool", rx-push: "*bool", tx-push-buf-len: "*uint32", tcp-data-split: "*bool"}
    network.HCloudVIPConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", link: "string always", apiToken: "string always"}
    network.HostnameConfigV1Alpha1: {apiVersion: "string", kind: "string always", auto: "*nethelpers.AutoHostnameKind", hostname: "string"}
    network.IngressRule: {subnet: "netip.Prefix always", except: "network.Prefix"}
    network.KubeSpanConfigV1Alpha1: {apiVersion: "string", kind: "string always", enabled: "*bool", advertiseKubernetesNetworks: "*bool", allowDownPeerBypass: "*bool", harvestExtraEndpoints: "*bool", mtu: "*uint32", filters: "*network.KubeSpanFiltersConfig"}
    network.KubeSpanFiltersConfig: {endpoints: "[]string", excludeAdvertisedNetworks: "[]network.Prefix"}
    network.KubespanEndpointsConfigV1Alpha1: {apiVersion: "string", kind: "string always", extraAnnouncedEndpoints: "[]netip.AddrPort always"}
    network.Layer2VIPConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", link: "string always"}
    network.LinkAliasConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", selector: "network.LinkSelector"}
    network.LinkConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.LinkSelector: {match: "cel.Expression"}
    network.NTPConfig: {servers: "[]string"}
    network.NameserverConfig: {address: "network.Addr always"}
    network.PTPConfig: {devices: "[]string"}
    network.ResolverConfigV1Alpha1: {apiVersion: "string", kind: "string always", nameservers: "[]network.NameserverConfig", searchDomains: "network.SearchDomainsConfig"}
    network.RouteConfig: {destination: "network.Prefix", gateway: "network.Addr", source: "network.Addr", metric: "uint32", mtu: "uint32", table: "nethelpers.RoutingTable"}
    network.RoutingRuleConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", src: "network.Prefix", dst: "network.Prefix", table: "nethelpers.RoutingTable always", action: "nethelpers.RoutingRuleAction", iifName: "string", oifName: "string", fwMark: "uint32", fwMask: "uint32"}
    network.RuleConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", portSelector: "network.RulePortSelector always", ingress: "[]network.IngressRule always replace"}
    network.RulePortSelector: {ports: "[]network.PortRange always replace", protocol: "nethelpers.Protocol always"}
    network.SearchDomainsConfig: {domains: "[]string", disableDefault: "*bool"}
    network.StaticHostConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hostnames: "[]string always"}
    network.TCPProbeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", interval: "duration", failureThreshold: "int", endpoint: "string always", timeout: "duration"}
    network.TimeSyncConfigV1Alpha1: {apiVersion: "string", kind: "string always", enabled: "*bool", bootTimeout: "duration", ntp: "*network.NTPConfig", ptp: "*network.PTPConfig"}
    network.VLANConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", vlanID: "uint16", vlanMode: "*nethelpers.VLANProtocol", parent: "string", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.VRFConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", links: "[]string", table: "nethelpers.RoutingTable always", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.WireguardConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", privateKey: "string", listenPort: "int", firewallMark: "int", peers: "[]network.WireguardPeer", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.WireguardPeer: {publicKey: "string", presharedKey: "string", endpoint: "network.AddrPort", persistentKeepaliveInterval: "duration", allowedIPs: "[]network.Prefix"}
    runtime.EnvironmentV1Alpha1: {apiVersion: "string", kind: "string always", variables: "{}string always"}
    runtime.EventSinkV1Alpha1: {apiVersion: "string", kind: "string always", endpoint: "string always"}
    runtime.KmsgLogV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", url: "meta.URL always"}
    runtime.OOMV1Alpha1: {apiVersion: "string", kind: "string always", triggerExpression: "cel.Expression", cgroupRankingExpression: "cel.Expression", sampleInterval: "duration"}
    runtime.WatchdogTimerV1Alpha1: {apiVersion: "string", kind: "string always", device: "string always", timeout: "duration"}
    security.ImageKeylessVerifierV1Alpha1: {issuer: "string", subject: "string", subjectRegex: "string"}
    security.ImagePublicKeyVerifierV1Alpha1: {certificate: "string"}
    security.ImageVerificationConfigV1Alpha1: {apiVersion: "string", kind: "string always", rules: "[]security.ImageVerificationRuleV1Alpha1"}
    security.ImageVerificationRuleV1Alpha1: {image: "string", skip: "*bool", deny: "*bool", keyless: "*security.ImageKeylessVerifierV1Alpha1", publicKey: "*security.ImagePublicKeyVerifierV1Alpha1"}
    security.TrustedRootsConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", certificates: "string always"}
    siderolink.ConfigV1Alpha1: {apiVersion: "string", kind: "string always", apiUrl: "meta.URL always", uniqueToken: "string"}
    v1alpha1.APIServerConfig: {image: "string", extraArgs: "{}v1alpha1.ArgValue", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", certSANs: "[]string", disablePodSecurityPolicy: "*bool", admissionControl: "[]*v1alpha1.AdmissionPluginConfig", auditPolicy: "{}any replace", resources: "*v1alpha1.ResourcesConfig", authorizationConfig: "[]*v1alpha1.AuthorizationConfigAuthorizerConfig"}
    v1alpha1.AdminKubeconfigConfig: {certLifetime: "duration"}
    v1alpha1.AdmissionPluginConfig: {name: "string always", configuration: "{}any always"}
    v1alpha1.AuthorizationConfigAuthorizerConfig: {type: "string always", name: "string always", webhook: "{}any"}
    v1alpha1.Bond: {interfaces: "[]string always", deviceSelectors: "[]v1alpha1.NetworkDeviceSelector", arpIPTarget: "[]string", mode: "string always", xmitHashPolicy: "string", lacpRate: "string", adActorSystem: "string", arpValidate: "string", arpAllTargets: "string", primary: "string", primaryReselect: "string", failOverMac: "string", adSelect: "string", miimon: "uint32", updelay: "uint32", downdelay: "uint32", arpInterval: "uint32", resendIgmp: "uint32", minLinks: "uint32", lpInterval: "uint32", packetsPerSlave: "uint32", numPeerNotif: "uint8", tlbDynamicLb: "uint8", allSlavesActive: "uint8", useCarrier: "*bool", adActorSysPrio: "uint16", adUserPortKey: "uint16", peerNotifyDelay: "uint32"}
    v1alpha1.Bridge: {interfaces: "[]string always", stp: "*v1alpha1.STP", vlan: "*v1alpha1.BridgeVLAN"}
    v1alpha1.BridgePort: {master: "string"}
    v1alpha1.BridgeVLAN: {vlanFiltering: "*bool"}
    v1alpha1.CNIConfig: {name: "string", urls: "[]string", flannel: "*v1alpha1.FlannelCNIConfig"}
    v1alpha1.ClusterConfig: {id: "string", secret: "string", controlPlane: "*v1alpha1.ControlPlaneConfig always", clusterName: "string", network: "*v1alpha1.ClusterNetworkConfig", token: "string", aescbcEncryptionSecret: "string", secretboxEncryptionSecret: "string", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", aggregatorCA: "*x509.PEMEncodedCertificateAndKey", serviceAccount: "*x509.PEMEncodedKey", apiServer: "*v1alpha1.APIServerConfig", controllerManager: "*v1alpha1.ControllerManagerConfig", proxy: "*v1alpha1.ProxyConfig", scheduler: "*v1alpha1.SchedulerConfig", discovery: "*v1alpha1.ClusterDiscoveryConfig", etcd: "*v1alpha1.EtcdConfig", coreDNS: "*v1alpha1.CoreDNS", externalCloudProvider: "*v1alpha1.ExternalCloudProviderConfig", extraManifests: "[]string", extraManifestHeaders: "{}string", inlineManifests: "[]v1alpha1.ClusterInlineManifest", adminKubeconfig: "*v1alpha1.AdminKubeconfigConfig", allowSchedulingOnMasters: "*bool", allowSchedulingOnControlPlanes: "*bool"}
    v1alpha1.ClusterDiscoveryConfig: {enabled: "*bool", registries: "v1alpha1.DiscoveryRegistriesConfig always"}
    v1alpha1.ClusterInlineManifest: {name: "string always", contents: "string always"}
    v1alpha1.ClusterNetworkConfig: {cni: "*v1alpha1.CNIConfig", dnsDomain: "string always", podSubnets: "[]string always replace", serviceSubnets: "[]string always replace"}
    v1alpha1.Config: {version: "string always", debug: "*bool", persist: "*bool", machine: "*v1alpha1.MachineConfig always", cluster: "*v1alpha1.ClusterConfig always"}
    v1alpha1.ControlPlaneConfig: {endpoint: "*v1alpha1.Endpoint always", localAPIServerPort: "int"}
    v1alpha1.ControllerManagerConfig: {image: "string", extraArgs: "{}v1alpha1.ArgValue", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig"}
    v1alpha1.CoreDNS: {disabled: "*bool", image: "string"}
    v1alpha1.DHCPOptions: {routeMetric: "uint32 always", ipv4: "*bool", ipv6: "*bool", duidv6: "string"}
    v1alpha1.Device: {interface: "string", deviceSelector: "*v1alpha1.NetworkDeviceSelector", addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route", bond: "*v1alpha1.Bond", bridge: "*v1alpha1.Bridge", bridgePort: "*v1alpha1.BridgePort", vlans: "[]*v1alpha1.Vlan", mtu: "int", dhcp: "*bool", ignore: "*bool", dummy: "*bool", dhcpOptions: "*v1alpha1.DHCPOptions", wireguard: "*v1alpha1.DeviceWireguardConfig", vip: "*v1alpha1.DeviceVIPConfig"}
    v1alpha1.DeviceVIPConfig: {ip: "string", equinixMetal: "*v1alpha1.VIPEquinixMetalConfig", hcloud: "*v1alpha1.VIPHCloudConfig"}
    v1alpha1.DeviceWireguardConfig: {privateKey: "string", listenPort: "int", firewallMark: "int", peers: "[]*v1alpha1.DeviceWireguardPeer"}
    v1alpha1.DeviceWireguardPeer: {publicKey: "string", endpoint: "string", persistentKeepaliveInterval: "duration", allowedIPs: "[]string"}
    v1alpha1.DiscoveryRegistriesConfig: {kubernetes: "v1alpha1.RegistryKubernetesConfig always", service: "v1alpha1.RegistryServiceConfig always"}
    v1alpha1.DiskPartition: {size: "v1alpha1.DiskSize", mountpoint: "string"}
    v1alpha1.EncryptionConfig: {provider: "string always", keys: "[]*v1alpha1.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string"}
    v1alpha1.EncryptionKey: {static: "*v1alpha1.EncryptionKeyStatic", nodeID: "*v1alpha1.EncryptionKeyNodeID", kms: "*v1alpha1.EncryptionKeyKMS", slot: "int always", tpm: "*v1alpha1.EncryptionKeyTPM"}
    v1alpha1.EncryptionKeyKMS: {endpoint: "string always"}
    v1alpha1.EncryptionKeyNodeID: {}
    v1alpha1.EncryptionKeyStatic: {passphrase: "string"}
    v1alpha1.EncryptionKeyTPM: {checkSecurebootStatusOnEnroll: "*bool"}
    v1alpha1.EtcdConfig: {image: "string", ca: "*x509.PEMEncodedCertificateAndKey always", extraArgs: "{}v1alpha1.ArgValue", subnet: "string", advertisedSubnets: "[]string", listenSubnets: "[]string"}
    v1alpha1.ExternalCloudProviderConfig: {enabled: "*bool", manifests: "[]string"}
    v1alpha1.ExtraHost: {ip: "string always", aliases: "[]string always"}
    v1alpha1.ExtraMount: {destination: "string always", type: "string", source: "string", options: "[]string", uidMappings: "[]v1alpha1.LinuxIDMapping", gidMappings: "[]v1alpha1.LinuxIDMapping"}
    v1alpha1.FeaturesConfig: {rbac: "*bool", stableHostname: "*bool", kubernetesTalosAPIAccess: "*v1alpha1.KubernetesTalosAPIAccessConfig", apidCheckExtKeyUsage: "*bool", diskQuotaSupport: "*bool", kubePrism: "*v1alpha1.KubePrism", hostDNS: "*v1alpha1.HostDNSConfig", imageCache: "*v1alpha1.ImageCacheConfig", nodeAddressSortAlgorithm: "string"}
    v1alpha1.FlannelCNIConfig: {extraArgs: "[]string", kubeNetworkPoliciesEnabled: "*bool"}
    v1alpha1.HostDNSConfig: {enabled: "*bool", forwardKubeDNSToHost: "*bool", resolveMemberNames: "*bool"}
    v1alpha1.ImageCacheConfig: {localEnabled: "*bool"}
    v1alpha1.InstallConfig: {disk: "string", diskSelector: "*v1alpha1.InstallDiskSelector", extraKernelArgs: "[]string", image: "string", extensions: "[]v1alpha1.InstallExtensionConfig", bootloader: "*bool", wipe: "*bool always", legacyBIOSSupport: "*bool", grubUseUKICmdline: "*bool"}
    v1alpha1.InstallDiskSelector: {size: "*v1alpha1.InstallDiskSizeMatcher", name: "string", model: "string", serial: "string", modalias: "string", uuid: "string", wwid: "string", type: "string", busPath: "string"}
    v1alpha1.InstallExtensionConfig: {image: "string always"}
    v1alpha1.KernelConfig: {modules: "[]*v1alpha1.KernelModuleConfig"}
    v1alpha1.KernelModuleConfig: {name: "string always", parameters: "[]string"}
    v1alpha1.KubePrism: {enabled: "*bool", port: "int"}
    v1alpha1.KubeSpanFilters: {endpoints: "[]string", excludeAdvertisedNetworks: "[]string"}
    v1alpha1.KubeletConfig: {image: "string", clusterDNS: "[]string", extraArgs: "{}v1alpha1.ArgValue", extraMounts: "[]v1alpha1.ExtraMount", extraConfig: "{}any", credentialProviderConfig: "{}any", defaultRuntimeSeccompProfileEnabled: "*bool", registerWithFQDN: "*bool", nodeIP: "*v1alpha1.KubeletNodeIPConfig", skipNodeRegistration: "*bool", disableManifestsDirectory: "*bool"}
    v1alpha1.KubeletNodeIPConfig: {validSubnets: "[]string"}
    v1alpha1.KubernetesTalosAPIAccessConfig: {enabled: "*bool", allowedRoles: "[]string", allowedKubernetesNamespaces: "[]string"}
    v1alpha1.LinuxIDMapping: {containerID: "uint32 always", hostID: "uint32 always", size: "uint32 always"}
    v1alpha1.LoggingConfig: {destinations: "[]v1alpha1.LoggingDestination always"}
    v1alpha1.LoggingDestination: {endpoint: "*v1alpha1.Endpoint always", format: "string always", extraTags: "{}string"}
    v1alpha1.MachineConfig: {type: "string always", token: "string always", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", certSANs: "[]string always", controlPlane: "*v1alpha1.MachineControlPlaneConfig", kubelet: "*v1alpha1.KubeletConfig", pods: "[]{}any", network: "*v1alpha1.NetworkConfig", disks: "[]*v1alpha1.MachineDisk", install: "*v1alpha1.InstallConfig", files: "[]*v1alpha1.MachineFile", env: "{}string", time: "*v1alpha1.TimeConfig", sysctls: "{}string", sysfs: "{}string", registries: "v1alpha1.RegistriesConfig", systemDiskEncryption: "*v1alpha1.SystemDiskEncryptionConfig", features: "*v1alpha1.FeaturesConfig", udev: "*v1alpha1.UdevConfig", logging: "*v1alpha1.LoggingConfig", kernel: "*v1alpha1.KernelConfig", seccompProfiles: "[]*v1alpha1.MachineSeccompProfile", baseRuntimeSpecOverrides: "{}any", nodeLabels: "{}string", nodeAnnotations: "{}string", nodeTaints: "{}string"}
    v1alpha1.MachineControlPlaneConfig: {controllerManager: "*v1alpha1.MachineControllerManagerConfig", scheduler: "*v1alpha1.MachineSchedulerConfig"}
    v1alpha1.MachineControllerManagerConfig: {disabled: "*bool"}
    v1alpha1.MachineDisk: {device: "string", partitions: "[]*v1alpha1.DiskPartition"}
    v1alpha1.MachineFile: {content: "string always", permissions: "uint32 always", path: "string always", op: "string always"}
    v1alpha1.MachineSchedulerConfig: {disabled: "*bool"}
    v1alpha1.MachineSeccompProfile: {name: "string always", value: "{}any always"}
    v1alpha1.NetworkConfig: {hostname: "string", interfaces: "[]*v1alpha1.Device", nameservers: "[]string", searchDomains: "[]string", extraHostEntries: "[]*v1alpha1.ExtraHost", kubespan: "*v1alpha1.NetworkKubeSpan", disableSearchDomain: "*bool"}
    v1alpha1.NetworkDeviceSelector: {busPath: "string", hardwareAddr: "string", permanentAddr: "string", pciID: "string", driver: "string", physical: "*bool"}
    v1alpha1.NetworkKubeSpan: {enabled: "*bool", advertiseKubernetesNetworks: "*bool", allowDownPeerBypass: "*bool", harvestExtraEndpoints: "*bool", mtu: "*uint32", filters: "*v1alpha1.KubeSpanFilters"}
    v1alpha1.ProxyConfig: {disabled: "*bool", image: "string", mode: "string", extraArgs: "{}v1alpha1.ArgValue"}
    v1alpha1.RegistriesConfig: {mirrors: "{}*v1alpha1.RegistryMirrorConfig", config: "{}*v1alpha1.RegistryConfig"}
    v1alpha1.RegistryAuthConfig: {username: "string", password: "string", auth: "string", identityToken: "string"}
    v1alpha1.RegistryConfig: {tls: "*v1alpha1.RegistryTLSConfig", auth: "*v1alpha1.RegistryAuthConfig"}
    v1alpha1.RegistryKubernetesConfig: {disabled: "*bool"}
    v1alpha1.RegistryMirrorConfig: {endpoints: "[]string always", overridePath: "*bool", skipFallback: "*bool"}
    v1alpha1.RegistryServiceConfig: {disabled: "*bool", endpoint: "string"}
    v1alpha1.RegistryTLSConfig: {clientIdentity: "*x509.PEMEncodedCertificateAndKey", ca: "v1alpha1.Base64Bytes", insecureSkipVerify: "*bool"}
    v1alpha1.ResourcesConfig: {requests: "{}any", limits: "{}any"}
    v1alpha1.Route: {network: "string always", gateway: "string always", source: "string", metric: "uint32", mtu: "uint32"}
    v1alpha1.STP: {enabled: "*bool"}
    v1alpha1.SchedulerConfig: {image: "string", extraArgs: "{}v1alpha1.ArgValue", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig", config: "{}any"}
    v1alpha1.SystemDiskEncryptionConfig: {state: "*v1alpha1.EncryptionConfig", ephemeral: "*v1alpha1.EncryptionConfig"}
    v1alpha1.TimeConfig: {disabled: "*bool", servers: "[]string", bootTimeout: "duration"}
    v1alpha1.UdevConfig: {rules: "[]string"}
    v1alpha1.VIPEquinixMetalConfig: {apiToken: "string always"}
    v1alpha1.VIPHCloudConfig: {apiToken: "string always"}
    v1alpha1.Vlan: {addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route always", dhcp: "*bool", vlanId: "uint16 always", mtu: "uint32", vip: "*v1alpha1.DeviceVIPConfig", dhcpOptions: "*v1alpha1.DHCPOptions"}
    v1alpha1.VolumeMountConfig: {hostPath: "string always", mountPath: "string always", readonly: "bool"}
    x509.PEMEncodedCertificate: {crt: "base64 always"}
    x509.PEMEncodedCertificateAndKey: {crt: "base64 always", key: "base64 always"}
    x509.PEMEncodedKey: {key: "base64 always"}
  enums:
    block.EncryptionProviderType: {"none": 0, "luks2": 1}
    block.FilesystemType: {"none": 0, "xfs": 1, "vfat": 2, "ext4": 3, "iso9660": 4, "swapi": 5, "virtiofs": 6}
    block.VolumeType: {"partition": 0, "disk": 1, "tmpfs": 2, "directory": 3, "symlink": 4, "overlay": 5, "external": 6}
    nethelpers.ADLACPActive: {"off": 0, "on": 1}
    nethelpers.ADSelect: {"stable": 0, "bandwidth": 1, "count": 2}
    nethelpers.ARPAllTargets: {"any": 0, "all": 1}
    nethelpers.ARPValidate: {"none": 0, "active": 1, "backup": 2, "all": 3, "filter": 4, "filter-active": 5, "filter-backup": 6}
    nethelpers.AutoHostnameKind: {"off": 0, "talos-addr": 1, "stable": 2}
    nethelpers.BondMode: {"balance-rr": 0, "active-backup": 1, "balance-xor": 2, "broadcast": 3, "802.3ad": 4, "balance-tlb": 5, "balance-alb": 6}
    nethelpers.BondXmitHashPolicy: {"layer2": 0, "layer3+4": 1, "layer2+3": 2, "encap2+3": 3, "encap3+4": 4}
    nethelpers.ClientIdentifier: {"none": 0, "mac": 1, "duid": 2}
    nethelpers.DefaultAction: {"accept": 0, "block": 1}
    nethelpers.FailOverMAC: {"none": 0, "active": 1, "follow": 2}
    nethelpers.LACPRate: {"slow": 0, "fast": 1}
    nethelpers.PrimaryReselect: {"always": 0, "better": 1, "failure": 2}
    nethelpers.Protocol: {"icmp": 1, "tcp": 6, "udp": 17, "icmpv6": 58}
    nethelpers.RoutingRuleAction: {"unspec": 0, "unicast": 1, "blackhole": 6, "unreachable": 7, "prohibit": 8}
    nethelpers.RoutingTable: {"unspec": 0, "1": 1, "2": 2, "3": 3, "4": 4, "5": 5, "6": 6, "7": 7, "8": 8, "9": 9, "10": 10, "11": 11, "12": 12, "13": 13, "14": 14, "15": 15, "16": 16, "17": 17, "18": 18, "19": 19, "20": 20, "21": 21, "22": 22, "23": 23, "24": 24, "25": 25, "26": 26, "27": 27, "28": 28, "29": 29, "30": 30, "31": 31, "32": 32, "33": 33, "34": 34, "35": 35, "36": 36, "37": 37, "38": 38, "39": 39, "40": 40, "41": 41, "42": 42, "43": 43, "44": 44, "45": 45, "46": 46, "47": 47, "48": 48, "49": 49, "50": 50, "51": 51, "52": 52, "53": 53, "54": 54, "55": 55, "56": 56, "57": 57, "58": 58, "59": 59, "60": 60, "61": 61, "62": 62, "63": 63, "64": 64, "65": 65, "66": 66, "67": 67, "68": 68, "69": 69, "70": 70, "71": 71, "72": 72, "73": 73, "74": 74, "75": 75, "76": 76, "77": 77, "78": 78, "79": 79, "80": 80, "81": 81, "82": 82, "83": 83, "84": 84, "85": 85, "86": 86, "87": 87, "88": 88, "89": 89, "90": 90, "91": 91, "92": 92, "93": 93, "94": 94, "95": 95, "96": 96, "97": 97, "98": 98, "99": 99, "100": 100, "101": 101, "102": 102, "103": 103, "104": 104, "105": 105, "106": 106, "107": 107, "108": 108, "109": 109, "110": 110, "111": 111, "112": 112, "113": 113, "114": 114, "115": 115, "116": 116, "117": 117, "118": 118, "119": 119, "120": 120, "121": 121, "122": 122, "123": 123, "124": 124, "125": 125, "126": 126, "127": 127, "128": 128, "129": 129, "130": 130, "131": 131, "132": 132, "133": 133, "134": 134, "135": 135, "136": 136, "137": 137, "138": 138, "139": 139, "140": 140, "141": 141, "142": 142, "143": 143, "144": 144, "145": 145, "146": 146, "147": 147, "148": 148, "149": 149, "150": 150, "151": 151, "152": 152, "153": 153, "154": 154, "155": 155, "156": 156, "157": 157, "158": 158, "159": 159, "160": 160, "161": 161, "162": 162, "163": 163, "164": 164, "165": 165, "166": 166, "167": 167, "168": 168, "169": 169, "170": 170, "171": 171, "172": 172, "173": 173, "174": 174, "175": 175, "176": 176, "177": 177, "178": 178, "179": 179, "180": 180, "181": 181, "182": 182, "183": 183, "184": 184, "185": 185, "186": 186, "187": 187, "188": 188, "189": 189, "190": 190, "191": 191, "192": 192, "193": 193, "194": 194, "195": 195, "196": 196, "197": 197, "198": 198, "199": 199, "200": 200, "201": 201, "202": 202, "203": 203, "204": 204, "205": 205, "206": 206, "207": 207, "208": 208, "209": 209, "210": 210, "211": 211, "212": 212, "213": 213, "214": 214, "215": 215, "216": 216, "217": 217, "218": 218, "219": 219, "220": 220, "221": 221, "222": 222, "223": 223, "224": 224, "225": 225, "226": 226, "227": 227, "228": 228, "229": 229, "230": 230, "231": 231, "232": 232, "233": 233, "234": 234, "235": 235, "236": 236, "237": 237, "238": 238, "239": 239, "240": 240, "241": 241, "242": 242, "243": 243, "244": 244, "245": 245, "246": 246, "247": 247, "248": 248, "249": 249, "250": 250, "251": 251, "252": 252, "default": 253, "main": 254, "local": 255}
    nethelpers.VLANProtocol: {"802.1q": 33024, "802.1ad": 34984}
    nethelpers.WOLMode: {"phy": 1, "unicast": 2, "multicast": 4, "broadcast": 8, "magic": 32, "magicsecure": 64, "filter": 128}
  scalars:
    block.ByteSize: overwritten
    block.Size: plain
    cel.Expression: overwritten
    meta.URL: plain
    nethelpers.HardwareAddr: plain
    netip.Addr: unmergeable
    netip.AddrPort: unmergeable
    netip.Prefix: unmergeable
    network.Addr: unmergeable
    network.AddrPort: unmergeable
    network.PortRange: plain
    network.Prefix: unmergeable
    v1alpha1.ArgValue: unmergeable
    v1alpha1.Base64Bytes: plain
    v1alpha1.DiskSize: plain
    v1alpha1.Endpoint: plain
    v1alpha1.InstallDiskSizeMatcher: unmergeable
- release: v1.14.1
  kinds:
    BGPInstanceConfig: network.BGPInstanceConfigV1Alpha1
    BlackholeRouteConfig: network.BlackholeRouteConfigV1Alpha1
    BondConfig: network.BondConfigV1Alpha1
    BridgeConfig: network.BridgeConfigV1Alpha1
    CRIBaseRuntimeSpecConfig: cri.CRIBaseRuntimeSpecConfigV1Alpha1
    CRICustomizationConfig: cri.CRICustomizationConfigV1Alpha1
    ContainerConfig: container.ContainerConfigV1Alpha1
    DHCPv4Config: network.DHCPv4ConfigV1Alpha1
    DHCPv6Config: network.DHCPv6ConfigV1Alpha1
    DiscoveryIdentityConfig: cluster.DiscoveryIdentityConfigV1Alpha1
    DiscoveryServiceConfig: cluster.DiscoveryServiceConfigV1Alpha1
    DummyLinkConfig: network.DummyLinkConfigV1Alpha1
    EnvironmentConfig: runtime.EnvironmentV1Alpha1
    EtcFileConfig: runtime.EtcFileConfigV1Alpha1
    EthernetConfig: network.EthernetConfigV1Alpha1
    EventSinkConfig: runtime.EventSinkV1Alpha1
    ExistingVolumeConfig: block.ExistingVolumeConfigV1Alpha1
    ExtensionServiceConfig: extensions.ServiceConfigV1Alpha1
    ExternalVolumeConfig: block.ExternalVolumeConfigV1Alpha1
    FilesystemScrubConfig: block.FilesystemScrubConfigV1Alpha1
    FilesystemTrimConfig: block.FilesystemTrimConfigV1Alpha1
    HCloudVIPConfig: network.HCloudVIPConfigV1Alpha1
    HTTPProbeConfig: network.HTTPProbeConfigV1Alpha1
    HostnameConfig: network.HostnameConfigV1Alpha1
    ImageCacheConfig: cri.ImageCacheConfigV1Alpha1
    ImageVerificationConfig: security.ImageVerificationConfigV1Alpha1
    KernelModuleConfig: runtime.KernelModuleConfigV1Alpha1
    KmsgLogConfig: runtime.KmsgLogV1Alpha1
    KubeAPIServerCAConfig: k8s.KubeAPIServerCAConfigV1Alpha1
    KubeAPIServerConfig: k8s.KubeAPIServerConfigV1Alpha1
    KubeAdmissionControlConfig: k8s.KubeAdmissionControlConfigV1Alpha1
    KubeAggregatorCAConfig: k8s.KubeAggregatorCAConfigV1Alpha1
    KubeAuditPolicyConfig: k8s.KubeAuditPolicyConfigV1Alpha1
    KubeAuthenticationConfig: k8s.KubeAuthenticationConfigV1Alpha1
    KubeAuthorizerConfig: k8s.KubeAuthorizerConfigV1Alpha1
    KubeClusterConfig: k8s.KubeClusterConfigV1Alpha1
    KubeControllerManagerConfig: k8s.KubeControllerManagerConfigV1Alpha1
    KubeCoreDNSConfig: k8s.KubeCoreDNSConfigV1Alpha1
    KubeCredentialProviderConfig: k8s.KubeCredentialProviderConfigV1Alpha1
    KubeEtcdEncryptionConfig: k8s.KubeEtcdEncryptionConfigV1Alpha1
    KubeExternalManifestConfig: k8s.KubeExternalManifestConfigV1Alpha1
    KubeFlannelCNIConfig: k8s.KubeFlannelCNIConfigV1Alpha1
    KubeInlineManifestConfig: k8s.KubeInlineManifestConfigV1Alpha1
    KubeNetworkConfig: k8s.KubeNetworkConfigV1Alpha1
    KubeNodeConfig: k8s.KubeNodeConfigV1Alpha1
    KubePrismConfig: k8s.KubePrismConfigV1Alpha1
    KubeProxyConfig: k8s.KubeProxyConfigV1Alpha1
    KubeSchedulerConfig: k8s.KubeSchedulerConfigV1Alpha1
    KubeServiceAccountConfig: k8s.KubeServiceAccountConfigV1Alpha1
    KubeSpanConfig: network.KubeSpanConfigV1Alpha1
    KubeSpanEndpointsConfig: network.KubespanEndpointsConfigV1Alpha1
    KubeStaticPodConfig: k8s.KubeStaticPodConfigV1Alpha1
    KubeTalosAPIAccessConfig: k8s.KubeTalosAPIAccessConfigV1Alpha1
    KubeletConfig: k8s.KubeletConfigV1Alpha1
    LVMLogicalVolumeConfig: storage.LVMLogicalVolumeConfigV1Alpha1
    LVMVolumeGroupConfig: storage.LVMVolumeGroupConfigV1Alpha1
    Layer2VIPConfig: network.Layer2VIPConfigV1Alpha1
    LinkAliasConfig: network.LinkAliasConfigV1Alpha1
    LinkConfig: network.LinkConfigV1Alpha1
    NetworkDefaultActionConfig: network.DefaultActionConfigV1Alpha1
    NetworkRuleConfig: network.RuleConfigV1Alpha1
    OOMConfig: runtime.OOMV1Alpha1
    PCIDriverRebindConfig: hardware.PCIDriverRebindConfigV1Alpha1
    RAIDArrayConfig: storage.RAIDArrayConfigV1Alpha1
    RawVolumeConfig: block.RawVolumeConfigV1Alpha1
    RegistryAuthConfig: cri.RegistryAuthConfigV1Alpha1
    RegistryMirrorConfig: cri.RegistryMirrorConfigV1Alpha1
    RegistryTLSConfig: cri.RegistryTLSConfigV1Alpha1
    ResolverConfig: network.ResolverConfigV1Alpha1
    RoutingRuleConfig: network.RoutingRuleConfigV1Alpha1
    SecurityProfileConfig: runtime.SecurityProfileConfigV1Alpha1
    SideroLinkConfig: siderolink.ConfigV1Alpha1
    StaticHostConfig: network.StaticHostConfigV1Alpha1
    SwapVolumeConfig: block.SwapVolumeConfigV1Alpha1
    SysctlConfig: runtime.SysctlConfigV1Alpha1
    SysfsConfig: runtime.SysfsConfigV1Alpha1
    TCPProbeConfig: network.TCPProbeConfigV1Alpha1
    TimeSyncConfig: network.TimeSyncConfigV1Alpha1
    TrustedRootsConfig: security.TrustedRootsConfigV1Alpha1
    UdevRulesConfig: runtime.UdevRulesConfigV1Alpha1
    UnattendedInstallConfig: runtime.UnattendedInstallConfigV1Alpha1
    UserVolumeConfig: block.UserVolumeConfigV1Alpha1
    VLANConfig: network.VLANConfigV1Alpha1
    VRFConfig: network.VRFConfigV1Alpha1
    VethConfig: network.VethConfigV1Alpha1
    VolumeConfig: block.VolumeConfigV1Alpha1
    WatchdogTimerConfig: runtime.WatchdogTimerV1Alpha1
    WireguardConfig: network.WireguardConfigV1Alpha1
    ZswapConfig: block.ZswapConfigV1Alpha1
    v1alpha1: v1alpha1.Config
  rivals:
    BondConfig: [BridgeConfig, DummyLinkConfig, LinkConfig, VethConfig, VLANConfig, VRFConfig, WireguardConfig]
    BridgeConfig: [BondConfig, DummyLinkConfig, LinkConfig, VethConfig, VLANConfig, VRFConfig, WireguardConfig]
    DummyLinkConfig: [BondConfig, BridgeConfig, LinkConfig, VethConfig, VLANConfig, VRFConfig, WireguardConfig]
    ExistingVolumeConfig: [UserVolumeConfig]
    HCloudVIPConfig: [Layer2VIPConfig]
    Layer2VIPConfig: [HCloudVIPConfig]
    LinkConfig: [BondConfig, BridgeConfig, DummyLinkConfig, VethConfig, VLANConfig, VRFConfig, WireguardConfig]
    UserVolumeConfig: [ExistingVolumeConfig]
    VLANConfig: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, VethConfig, VRFConfig, WireguardConfig]
    VRFConfig: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, VethConfig, VLANConfig, WireguardConfig]
    VethConfig: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, VLANConfig, VRFConfig, WireguardConfig]
    WireguardConfig: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, VethConfig, VLANConfig, VRFConfig]
  conflicts:
    CRIBaseRuntimeSpecConfig: [machine.baseRuntimeSpecOverrides]
    DiscoveryIdentityConfig: [cluster.id, cluster.secret]
    DiscoveryServiceConfig: [cluster.discovery]
    HostnameConfig: [machine.network.hostname, machine.features.stableHostname true]
    ImageCacheConfig: [machine.features.imageCache]
    KubeAPIServerCAConfig: [cluster.ca]
    KubeAPIServerConfig: [cluster.controlPlane.localAPIServerPort, cluster.apiServer]
    KubeAdmissionControlConfig: [cluster.apiServer.admissionControl]
    KubeAggregatorCAConfig: [cluster.aggregatorCA]
    KubeAuditPolicyConfig: [cluster.apiServer.auditPolicy]
    KubeAuthorizerConfig: [cluster.apiServer.admissionControl]
    KubeClusterConfig: [cluster.controlPlane.endpoint, cluster.clusterName]
    KubeControllerManagerConfig: [machine.controlPlane.controllerManager, cluster.controllerManager]
    KubeCoreDNSConfig: [cluster.coreDNS]
    KubeCredentialProviderConfig: [machine.kubelet]
    KubeEtcdEncryptionConfig: [cluster.aescbcEncryptionSecret, cluster.secretboxEncryptionSecret]
    KubeFlannelCNIConfig: [cluster.network]
    KubeNetworkConfig: [cluster.network]
    KubeNodeConfig: [machine.kubelet.registerWithFQDN, machine.kubelet.nodeIP, machine.kubelet.skipNodeRegistration, machine.nodeLabels, machine.nodeAnnotations, machine.nodeTaints, cluster.allowSchedulingOnMasters, cluster.allowSchedulingOnControlPlanes]
    KubePrismConfig: [machine.features.kubePrism]
    KubeProxyConfig: [cluster.proxy]
    KubeSchedulerConfig: [machine.controlPlane.scheduler, cluster.scheduler]
    KubeServiceAccountConfig: [cluster.serviceAccount]
    KubeSpanConfig: [machine.network.kubespan]
    KubeTalosAPIAccessConfig: [machine.features.kubernetesTalosAPIAccess]
    KubeletConfig: [machine.kubelet]
    ResolverConfig: [machine.network.nameservers, machine.network.searchDomains, machine.network.disableSearchDomain true]
    TimeSyncConfig: [machine.time.disabled true, machine.time.servers, machine.time.bootTimeout]
    UnattendedInstallConfig: [machine.install]
  controlPlaneOnly: [KubeAPIServerConfig, KubeAdmissionControlConfig, KubeAggregatorCAConfig, KubeAuditPolicyConfig, KubeAuthenticationConfig, KubeAuthorizerConfig, KubeControllerManagerConfig, KubeCoreDNSConfig, KubeEtcdEncryptionConfig, KubeFlannelCNIConfig, KubeProxyConfig, KubeSchedulerConfig, KubeServiceAccountConfig, KubeTalosAPIAccessConfig]
  structs:
    block.DiskSelector: {match: "cel.Expression"}
    block.EncryptionKey: {slot: "int always", static: "*block.EncryptionKeyStatic", nodeID: "*block.EncryptionKeyNodeID", kms: "*block.EncryptionKeyKMS", tpm: "*block.EncryptionKeyTPM", lockToState: "*bool"}
    block.EncryptionKeyKMS: {endpoint: "string always"}
    block.EncryptionKeyNodeID: {}
    block.EncryptionKeyStatic: {passphrase: "string"}
    block.EncryptionKeyTPM: {options: "*block.EncryptionKeyTPMOptions", checkSecurebootStatusOnEnroll: "*bool"}
    block.EncryptionKeyTPMOptions: {pcrs: "[]int"}
    block.EncryptionSpec: {provider: "block.EncryptionProviderType always", keys: "[]block.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string", allowDiscards: "*bool"}
    block.ExistingMountSpec: {readOnly: "*bool", disableAccessTime: "*bool", secure: "*bool"}
    block.ExistingVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", discovery: "block.VolumeDiscoverySpec", mount: "block.ExistingMountSpec", trim: "*block.TrimConfig", scrub: "*block.ScrubConfig"}
    block.ExternalMountSpec: {readOnly: "*bool", disableAccessTime: "*bool", secure: "*bool", virtiofs: "*block.VirtiofsMountSpec"}
    block.ExternalVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", filesystemType: "block.FilesystemType always", mount: "block.ExternalMountSpec"}
    block.FilesystemScrubConfigV1Alpha1: {apiVersion: "string", kind: "string always", interval: "duration"}
    block.FilesystemSpec: {type: "block.FilesystemType", projectQuotaSupport: "*bool", xfs: "*block.XFSSpec"}
    block.FilesystemTrimConfigV1Alpha1: {apiVersion: "string", kind: "string always", interval: "duration"}
    block.MountSpec: {secure: "*bool", disableAccessTime: "*bool"}
    block.ProvisioningSpec: {diskSelector: "block.DiskSelector", grow: "*bool", minSize: "block.ByteSize", maxSize: "block.Size"}
    block.RawVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.ScrubConfig: {enabled: "*bool", interval: "duration"}
    block.SwapVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", encryption: "block.EncryptionSpec"}
    block.SystemVolumeFilesystemSpec: {xfs: "*block.XFSSpec"}
    block.TrimConfig: {enabled: "*bool", interval: "duration"}
    block.UserMountSpec: {disableAccessTime: "*bool", secure: "*bool"}
    block.UserVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", volumeType: "*block.VolumeType", provisioning: "block.ProvisioningSpec", filesystem: "block.FilesystemSpec", encryption: "block.EncryptionSpec", mount: "block.UserMountSpec", trim: "*block.TrimConfig", scrub: "*block.ScrubConfig"}
    block.VirtiofsMountSpec: {tag: "string always"}
    block.VolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "block.ProvisioningSpec", filesystem: "block.SystemVolumeFilesystemSpec", encryption: "block.EncryptionSpec", mount: "block.MountSpec", trim: "*block.TrimConfig", scrub: "*block.ScrubConfig"}
    block.VolumeDiscoverySpec: {volumeSelector: "block.VolumeSelector"}
    block.VolumeSelector: {match: "cel.Expression"}
    block.XFSSpec: {minAllocationGroupSize: "block.ByteSize"}
    block.ZswapConfigV1Alpha1: {apiVersion: "string", kind: "string always", maxPoolPercent: "*int", shrinkerEnabled: "*bool"}
    cluster.DiscoveryIdentityConfigV1Alpha1: {apiVersion: "string", kind: "string always", clusterID: "string always", clusterSecret: "string always"}
    cluster.DiscoveryServiceConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", endpoint: "meta.URL always"}
    container.ContainerCapabilities: {add: "[]string", drop: "[]string"}
    container.ContainerConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", image: "string always", entrypoint: "[]string", args: "[]string", workingDir: "string", runAs: "*container.ContainerRunAs", environment: "[]string", mounts: "[]container.ContainerMount", security: "*container.ContainerSecurity", network: "*container.ContainerNetwork", resources: "*container.ContainerResources", dependsOn: "*container.ContainerDependsOn"}
    container.ContainerDependsOn: {paths: "[]string", networks: "[]string", time: "*bool", containers: "[]string"}
    container.ContainerMount: {userVolume: "*container.UserVolumeMount", tmpfs: "*container.TmpfsMount", hostPath: "*container.HostPathMount"}
    container.ContainerNetwork: {mode: "string"}
    container.ContainerResourceLimits: {cpu: "string", memory: "string"}
    container.ContainerResources: {limits: "*container.ContainerResourceLimits"}
    container.ContainerRunAs: {uid: "*int32", gid: "*int32"}
    container.ContainerSecurity: {profile: "string", capabilities: "*container.ContainerCapabilities", machinedAccess: "bool"}
    container.HostPathMount: {source: "string always", destination: "string always", options: "[]string"}
    container.TmpfsMount: {destination: "string always", size: "string", options: "[]string"}
    container.UserVolumeMount: {name: "string always", destination: "string always", options: "[]string"}
    cri.CRIBaseRuntimeSpecConfigV1Alpha1: {apiVersion: "string", kind: "string always", overrides: "{}any replace"}
    cri.CRICustomizationConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", content: "string always"}
    cri.ImageCacheConfigV1Alpha1: {apiVersion: "string", kind: "string always", local: "cri.LocalImageCacheConfig always"}
    cri.LocalImageCacheConfig: {enabled: "*bool"}
    cri.RegistryAuthConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", username: "string", password: "string", auth: "string", identityToken: "string"}
    cri.RegistryEndpoint: {url: "meta.URL always", overridePath: "*bool"}
    cri.RegistryMirrorConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", endpoints: "[]cri.RegistryEndpoint", skipFallback: "*bool"}
    cri.RegistryTLSConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", clientIdentity: "*meta.CertificateAndKey", ca: "string", insecureSkipVerify: "*bool"}
    extensions.ConfigFile: {content: "string always", mountPath: "string always"}
    extensions.ServiceConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", configFiles: "[]extensions.ConfigFile", environment: "[]string"}
    hardware.PCIDriverRebindConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", targetDriver: "string always"}
    k8s.AcceptedServiceAccountConfig: {publicKeys: "[]string", issuers: "[]meta.URL", audiences: "[]string"}
    k8s.IssuerServiceAccountConfig: {privateKey: "string always", issuerURL: "meta.URL always"}
    k8s.KubeAPIServerCAConfigV1Alpha1: {apiVersion: "string", kind: "string always", issuingCA: "*meta.CertificateAndKey", acceptedCAs: "[]string"}
    k8s.KubeAPIServerConfigV1Alpha1: {apiVersion: "string", kind: "string always", image: "string always", extraArgs: "{}meta.ArgValue", env: "{}string", resources: "k8s.ResourcesConfig", apiPort: "*int", certExtraSANs: "[]string", startupProbes: "*bool"}
    k8s.KubeAdmissionControlConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", configuration: "{}any always"}
    k8s.KubeAggregatorCAConfigV1Alpha1: {apiVersion: "string", kind: "string always", issuingCA: "*meta.CertificateAndKey", acceptedCAs: "[]string"}
    k8s.KubeAuditPolicyConfigV1Alpha1: {apiVersion: "string", kind: "string always", configuration: "{}any always replace"}
    k8s.KubeAuthenticationConfigV1Alpha1: {apiVersion: "string", kind: "string always", configuration: "{}any always replace"}
    k8s.KubeAuthorizerConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", type: "string always", webhook: "{}any"}
    k8s.KubeClusterConfigV1Alpha1: {apiVersion: "string", kind: "string always", clusterName: "string always", endpoint: "meta.URL always"}
    k8s.KubeControllerManagerConfigV1Alpha1: {apiVersion: "string", kind: "string always", enabled: "*bool", image: "string always", extraArgs: "{}meta.ArgValue", env: "{}string", resources: "k8s.ResourcesConfig"}
    k8s.KubeCoreDNSConfigV1Alpha1: {apiVersion: "string", kind: "string always", enabled: "*bool", image: "string"}
    k8s.KubeCredentialProviderConfigV1Alpha1: {apiVersion: "string", kind: "string always", configuration: "{}any always replace"}
    k8s.KubeEtcdEncryptionConfigV1Alpha1: {apiVersion: "string", kind: "string always", config: "{}any always"}
    k8s.KubeExternalManifestConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", headers: "{}string", url: "meta.URL always"}
    k8s.KubeFlannelCNIConfigV1Alpha1: {apiVersion: "string", kind: "string always", backendType: "string always", backendPort: "uint16", backendMTU: "uint32", backendExtraConfig: "{}any", resources: "k8s.ResourcesConfig", extraArgs: "[]string", kubeNetworkPoliciesEnabled: "*bool"}
    k8s.KubeInlineManifestConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", manifest: "string always"}
    k8s.KubeNetworkConfigV1Alpha1: {apiVersion: "string", kind: "string always", dnsDomain: "string always", podSubnets: "[]meta.Prefix always replace", serviceSubnets: "[]meta.Prefix always replace", nodeCIDRMaskSizeIPv4: "int", nodeCIDRMaskSizeIPv6: "int"}
    k8s.KubeNodeConfigV1Alpha1: {apiVersion: "string", kind: "string always", skipNodeRegistration: "*bool", registerWithFQDN: "*bool", nodeIP: "k8s.NodeIPConfig always", labels: "{}string", annotations: "{}string", taints: "{}string"}
    k8s.KubePrismConfigV1Alpha1: {apiVersion: "string", kind: "string always", port: "int always", tlsServerName: "string"}
    k8s.KubeProxyConfigV1Alpha1: {apiVersion: "string", kind: "string always", enabled: "*bool", image: "string", mode: "string", config: "{}any always", extraArgs: "{}meta.ArgValue", resources: "k8s.ResourcesConfig"}
    k8s.KubeSchedulerConfigV1Alpha1: {apiVersion: "string", kind: "string always", enabled: "*bool", image: "string always", config: "{}any always", extraArgs: "{}meta.ArgValue", env: "{}string", resources: "k8s.ResourcesConfig"}
    k8s.KubeServiceAccountConfigV1Alpha1: {apiVersion: "string", kind: "string always", issuer: "k8s.IssuerServiceAccountConfig always", accepted: "k8s.AcceptedServiceAccountConfig"}
    k8s.KubeStaticPodConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", pod: "{}any always replace"}
    k8s.KubeTalosAPIAccessConfigV1Alpha1: {apiVersion: "string", kind: "string always", allowedRoles: "[]string", allowedKubernetesNamespaces: "[]string"}
    k8s.KubeletConfigV1Alpha1: {apiVersion: "string", kind: "string always", image: "string always", config: "{}any always", extraArgs: "{}meta.ArgValue", clusterDNS: "[]string", defaultRuntimeSeccompProfileEnabled: "*bool"}
    k8s.NodeIPConfig: {validSubnets: "[]string"}
    k8s.ResourcesConfig: {requests: "{}any", limits: "{}any"}
    meta.CertificateAndKey: {cert: "string", key: "string"}
    network.AddressConfig: {address: "netip.Prefix always", routePriority: "*uint32"}
    network.BGPBFDConfig: {transmitInterval: "duration", receiveInterval: "duration", detectMultiplier: "uint8"}
    network.BGPImportRoute: {bgpInstance: "string always", prefixes: "[]meta.Prefix always"}
    network.BGPInstanceConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", vrf: "string", localASN: "uint32 always", routerID: "meta.Addr", routeSource: "meta.Addr", advertise: "[]string replace", multipath: "*bool", maxPaths: "uint8", installRoutes: "*bool", importRoutes: "[]network.BGPImportRoute replace", neighbors: "[]network.BGPNeighborConfig replace"}
    network.BGPNeighborConfig: {address: "meta.Addr", link: "string", peerASN: "uint32", localASN: "uint32", passive: "bool", holdTime: "duration", bfd: "*network.BGPBFDConfig"}
    network.BlackholeRouteConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", metric: "uint32"}
    network.BondConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", links: "[]string", bondMode: "*nethelpers.BondMode", miimon: "*uint32", updelay: "*uint32", downdelay: "*uint32", useCarrier: "*bool", xmitHashPolicy: "*nethelpers.BondXmitHashPolicy", arpInterval: "*uint32", arpIpTargets: "[]netip.Addr", nsIp6Targets: "[]netip.Addr", arpValidate: "*nethelpers.ARPValidate", arpAllTargets: "*nethelpers.ARPAllTargets", lacpRate: "*nethelpers.LACPRate", failOverMac: "*nethelpers.FailOverMAC", adSelect: "*nethelpers.ADSelect", adActorSysPrio: "*uint16", adUserPortKey: "*uint16", adLACPActive: "*nethelpers.ADLACPActive", primaryReselect: "*nethelpers.PrimaryReselect", resendIGMP: "*uint32", minLinks: "*uint32", lpInterval: "*uint32", packetsPerSlave: "*uint32", numPeerNotif: "*uint8", tlbLogicalLb: "*uint8", allSlavesActive: "*uint8", peerNotifDelay: "*uint32", missedMax: "*uint8", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.BridgeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", links: "[]string", stp: "network.BridgeSTPConfig", vlan: "network.BridgeVLANConfig", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.BridgeSTPConfig: {enabled: "*bool"}
    network.BridgeVLANConfig: {filtering: "*bool"}
    network.DHCPv4ConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", routeMetric: "uint32", ignoreHostname: "*bool", ignoreRoutes: "*bool", clientIdentifier: "*nethelpers.ClientIdentifier", duidRaw: "nethelpers.HardwareAddr"}
    network.DHCPv6ConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", routeMetric: "uint32", ignoreHostname: "*bool", clientIdentifier: "*nethelpers.ClientIdentifier", duidRaw: "nethelpers.HardwareAddr"}
    network.DefaultActionConfigV1Alpha1: {apiVersion: "string", kind: "string always", ingress: "nethelpers.DefaultAction always"}
    network.DummyLinkConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.EthernetChannelsConfig: {rx: "*uint32", tx: "*uint32", other: "*uint32", combined: "*uint32"}
    network.EthernetConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", features: "{}bool", rings: "*network.EthernetRingsConfig", channels: "*network.EthernetChannelsConfig", wakeOnLan: "[]nethelpers.WOLMode"}
    network.EthernetRingsConfig: {rx: "*uint32", tx: "*uint32", rx-mini: "*uint32", rx-jumbo: "*uint32", rx-buf-len: "*uint32", cqe-size: "*uint32", tx-push: "*bool", rx-push: "*bool", tx-push-buf-len: "*uint32", tcp-data-split: "*bool"}
    network.HCloudVIPConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", link: "string always", apiToken: "string always"}
    network.HTTPProbeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", interval: "duration", failureThreshold: "int", url: "meta.URL always", timeout: "duration"}
    network.HostDNSConfig: {enabled: "*bool", forwardKubeDNSToHost: "*bool", resolveMemberNames: "*bool"}
    network.HostnameConfigV1Alpha1: {apiVersion: "string", kind: "string always", auto: "*nethelpers.AutoHostnameKind", hostname: "string"}
    network.IngressRule: {subnet: "netip.Prefix always", except: "meta.Prefix"}
    network.KubeSpanConfigV1Alpha1: {apiVersion: "string", kind: "string always", enabled: "*bool", advertiseKubernetesNetworks: "*bool", allowDownPeerBypass: "*bool", harvestExtraEndpoints: "*bool", mtu: "*uint32", filters: "*network.KubeSpanFiltersConfig"}
    network.KubeSpanFiltersConfig: {endpoints: "[]string", excludeAdvertisedNetworks: "[]meta.Prefix"}
    network.KubespanEndpointsConfigV1Alpha1: {apiVersion: "string", kind: "string always", extraAnnouncedEndpoints: "[]netip.AddrPort always"}
    network.Layer2VIPConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", link: "string always"}
    network.LinkAliasConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", selector: "network.LinkSelector"}
    network.LinkConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.LinkSelector: {match: "cel.Expression"}
    network.NTPConfig: {servers: "[]string", useNTS: "*bool"}
    network.NameserverConfig: {address: "meta.Addr always", protocol: "nethelpers.DNSProtocol", tlsServerName: "string"}
    network.PTPConfig: {devices: "[]string"}
    network.ResolverConfigV1Alpha1: {apiVersion: "string", kind: "string always", nameservers: "[]network.NameserverConfig", searchDomains: "network.SearchDomainsConfig", hostDNS: "network.HostDNSConfig"}
    network.RouteConfig: {destination: "meta.Prefix", gateway: "meta.Addr", source: "meta.Addr", metric: "uint32", mtu: "uint32", table: "nethelpers.RoutingTable"}
    network.RoutingRuleConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", src: "meta.Prefix", dst: "meta.Prefix", table: "nethelpers.RoutingTable always", action: "nethelpers.RoutingRuleAction", iifName: "string", oifName: "string", fwMark: "uint32", fwMask: "uint32"}
    network.RuleConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", portSelector: "network.RulePortSelector always", ingress: "[]network.IngressRule always replace"}
    network.RulePortSelector: {ports: "[]network.PortRange always replace", protocol: "nethelpers.Protocol always"}
    network.SearchDomainsConfig: {domains: "[]string replace", disableDefault: "*bool"}
    network.StaticHostConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hostnames: "[]string always"}
    network.TCPProbeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", interval: "duration", failureThreshold: "int", endpoint: "string always", timeout: "duration"}
    network.TimeSyncConfigV1Alpha1: {apiVersion: "string", kind: "string always", enabled: "*bool", bootTimeout: "duration", ntp: "*network.NTPConfig", ptp: "*network.PTPConfig"}
    network.VLANConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", vlanID: "uint16", vlanMode: "*nethelpers.VLANProtocol", parent: "string", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.VRFConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", hardwareAddr: "nethelpers.HardwareAddr", links: "[]string", table: "nethelpers.RoutingTable always", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.VethConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", peer: "network.VethPeerConfig always", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.VethPeerConfig: {name: "string always", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.WireguardConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", privateKey: "string", listenPort: "int", firewallMark: "int", peers: "[]network.WireguardPeer", up: "*bool", mtu: "uint32", addresses: "[]network.AddressConfig", routes: "[]network.RouteConfig", multicast: "*bool"}
    network.WireguardPeer: {publicKey: "string", presharedKey: "string", endpoint: "meta.AddrPort", persistentKeepaliveInterval: "duration", allowedIPs: "[]meta.Prefix"}
    runtime.DiskSelectorSpec: {match: "cel.Expression"}
    runtime.EnvironmentV1Alpha1: {apiVersion: "string", kind: "string always", variables: "{}string always"}
    runtime.EtcFileConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", mode: "uint32 always", contents: "string always"}
    runtime.EventSinkV1Alpha1: {apiVersion: "string", kind: "string always", endpoint: "string always"}
    runtime.InstallerSpec: {image: "string"}
    runtime.KernelModuleConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", parameters: "[]string"}
    runtime.KmsgLogV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", url: "meta.URL always"}
    runtime.OOMV1Alpha1: {apiVersion: "string", kind: "string always", triggerExpression: "cel.Expression", cgroupRankingExpression: "cel.Expression", strictCgroupClassOrdering: "*bool", sampleInterval: "duration"}
    runtime.ProvisioningSpec: {diskSelector: "runtime.DiskSelectorSpec", wipe: "*bool"}
    runtime.SecurityProfileConfigV1Alpha1: {apiVersion: "string", kind: "string always", workloadIsolation: "*bool"}
    runtime.SysctlConfigV1Alpha1: {apiVersion: "string", kind: "string always", params: "{}string always"}
    runtime.SysfsConfigV1Alpha1: {apiVersion: "string", kind: "string always", params: "{}string always"}
    runtime.UdevRulesConfigV1Alpha1: {apiVersion: "string", kind: "string always", rules: "[]string"}
    runtime.UnattendedInstallConfigV1Alpha1: {apiVersion: "string", kind: "string always", reboot: "*bool", installer: "runtime.InstallerSpec always", provisioning: "runtime.ProvisioningSpec always"}
    runtime.WatchdogTimerV1Alpha1: {apiVersion: "string", kind: "string always", device: "string always", timeout: "duration"}
    security.ImageKeylessVerifierV1Alpha1: {issuer: "string", subject: "string", subjectRegex: "string"}
    security.ImagePublicKeyVerifierV1Alpha1: {certificate: "string"}
    security.ImageVerificationConfigV1Alpha1: {apiVersion: "string", kind: "string always", rules: "[]security.ImageVerificationRuleV1Alpha1"}
    security.ImageVerificationRuleV1Alpha1: {image: "string", skip: "*bool", deny: "*bool", keyless: "*security.ImageKeylessVerifierV1Alpha1", publicKey: "*security.ImagePublicKeyVerifierV1Alpha1"}
    security.TrustedRootsConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", certificates: "string always"}
    siderolink.ConfigV1Alpha1: {apiVersion: "string", kind: "string always", apiUrl: "meta.URL always", uniqueToken: "string"}
    storage.LVMLogicalVolumeConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", type: "storage.LVMLogicalVolumeType always", mirrors: "*uint32", stripes: "*uint32", provisioning: "storage.LVMLogicalVolumeProvisioningSpec always"}
    storage.LVMLogicalVolumeProvisioningSpec: {volumeGroup: "string always", minSize: "block.ByteSize", maxSize: "block.Size"}
    storage.LVMVolumeGroupConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", provisioning: "storage.ProvisioningSpec always"}
    storage.LVMVolumeSelectorSpec: {match: "cel.Expression"}
    storage.ProvisioningSpec: {volumeSelector: "storage.LVMVolumeSelectorSpec"}
    storage.RAIDArrayConfigV1Alpha1: {apiVersion: "string", kind: "string always", name: "string always", level: "storage.MDLevel always", metadata: "storage.MDMetadata", provisioning: "storage.RAIDProvisioningSpec always"}
    storage.RAIDProvisioningSpec: {volumeSelector: "storage.RAIDVolumeSelector always"}
    storage.RAIDVolumeSelector: {match: "cel.Expression"}
    v1alpha1.APIServerConfig: {image: "string", extraArgs: "{}meta.ArgValue", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", certSANs: "[]string", disablePodSecurityPolicy: "*bool", admissionControl: "[]*v1alpha1.AdmissionPluginConfig", auditPolicy: "{}any replace", resources: "*v1alpha1.ResourcesConfig", authorizationConfig: "[]*v1alpha1.AuthorizationConfigAuthorizerConfig"}
    v1alpha1.AdminKubeconfigConfig: {certLifetime: "duration"}
    v1alpha1.AdmissionPluginConfig: {name: "string always", configuration: "{}any always"}
    v1alpha1.AuthorizationConfigAuthorizerConfig: {type: "string always", name: "string always", webhook: "{}any"}
    v1alpha1.Bond: {interfaces: "[]string always", deviceSelectors: "[]v1alpha1.NetworkDeviceSelector", arpIPTarget: "[]string", mode: "string always", xmitHashPolicy: "string", lacpRate: "string", adActorSystem: "string", arpValidate: "string", arpAllTargets: "string", primary: "string", primaryReselect: "string", failOverMac: "string", adSelect: "string", miimon: "uint32", updelay: "uint32", downdelay: "uint32", arpInterval: "uint32", resendIgmp: "uint32", minLinks: "uint32", lpInterval: "uint32", packetsPerSlave: "uint32", numPeerNotif: "uint8", tlbDynamicLb: "uint8", allSlavesActive: "uint8", useCarrier: "*bool", adActorSysPrio: "uint16", adUserPortKey: "uint16", peerNotifyDelay: "uint32"}
    v1alpha1.Bridge: {interfaces: "[]string always", stp: "*v1alpha1.STP", vlan: "*v1alpha1.BridgeVLAN"}
    v1alpha1.BridgePort: {master: "string"}
    v1alpha1.BridgeVLAN: {vlanFiltering: "*bool"}
    v1alpha1.CNIConfig: {name: "string", urls: "[]string", flannel: "*v1alpha1.FlannelCNIConfig"}
    v1alpha1.ClusterConfig: {id: "string", secret: "string", controlPlane: "*v1alpha1.ControlPlaneConfig", clusterName: "string", network: "*v1alpha1.ClusterNetworkConfig", token: "string", aescbcEncryptionSecret: "string", secretboxEncryptionSecret: "string", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", aggregatorCA: "*x509.PEMEncodedCertificateAndKey", serviceAccount: "*x509.PEMEncodedKey", apiServer: "*v1alpha1.APIServerConfig", controllerManager: "*v1alpha1.ControllerManagerConfig", proxy: "*v1alpha1.ProxyConfig", scheduler: "*v1alpha1.SchedulerConfig", discovery: "*v1alpha1.ClusterDiscoveryConfig", etcd: "*v1alpha1.EtcdConfig", coreDNS: "*v1alpha1.CoreDNS", externalCloudProvider: "*v1alpha1.ExternalCloudProviderConfig", extraManifests: "[]string", extraManifestHeaders: "{}string", inlineManifests: "[]v1alpha1.ClusterInlineManifest", adminKubeconfig: "*v1alpha1.AdminKubeconfigConfig", allowSchedulingOnMasters: "*bool", allowSchedulingOnControlPlanes: "*bool"}
    v1alpha1.ClusterDiscoveryConfig: {enabled: "*bool", registries: "v1alpha1.DiscoveryRegistriesConfig always"}
    v1alpha1.ClusterInlineManifest: {name: "string always", contents: "string always"}
    v1alpha1.ClusterNetworkConfig: {cni: "*v1alpha1.CNIConfig", dnsDomain: "string always", podSubnets: "[]string always replace", serviceSubnets: "[]string always replace"}
    v1alpha1.Config: {version: "string always", debug: "*bool", persist: "*bool", machine: "*v1alpha1.MachineConfig always", cluster: "*v1alpha1.ClusterConfig always"}
    v1alpha1.ControlPlaneConfig: {endpoint: "*v1alpha1.Endpoint always", localAPIServerPort: "int"}
    v1alpha1.ControllerManagerConfig: {image: "string", extraArgs: "{}meta.ArgValue", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig"}
    v1alpha1.CoreDNS: {disabled: "*bool", image: "string"}
    v1alpha1.DHCPOptions: {routeMetric: "uint32 always", ipv4: "*bool", ipv6: "*bool", duidv6: "string"}
    v1alpha1.Device: {interface: "string", deviceSelector: "*v1alpha1.NetworkDeviceSelector", addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route", bond: "*v1alpha1.Bond", bridge: "*v1alpha1.Bridge", bridgePort: "*v1alpha1.BridgePort", vlans: "[]*v1alpha1.Vlan", mtu: "int", dhcp: "*bool", ignore: "*bool", dummy: "*bool", dhcpOptions: "*v1alpha1.DHCPOptions", wireguard: "*v1alpha1.DeviceWireguardConfig", vip: "*v1alpha1.DeviceVIPConfig"}
    v1alpha1.DeviceVIPConfig: {ip: "string", equinixMetal: "*v1alpha1.VIPEquinixMetalConfig", hcloud: "*v1alpha1.VIPHCloudConfig"}
    v1alpha1.DeviceWireguardConfig: {privateKey: "string", listenPort: "int", firewallMark: "int", peers: "[]*v1alpha1.DeviceWireguardPeer"}
    v1alpha1.DeviceWireguardPeer: {publicKey: "string", endpoint: "string", persistentKeepaliveInterval: "duration", allowedIPs: "[]string"}
    v1alpha1.DiscoveryRegistriesConfig: {kubernetes: "v1alpha1.RegistryKubernetesConfig always", service: "v1alpha1.RegistryServiceConfig always"}
    v1alpha1.DiskPartition: {size: "v1alpha1.DiskSize", mountpoint: "string"}
    v1alpha1.EncryptionConfig: {provider: "string always", keys: "[]*v1alpha1.EncryptionKey always", cipher: "string", keySize: "uint", blockSize: "uint64", options: "[]string"}
    v1alpha1.EncryptionKey: {static: "*v1alpha1.EncryptionKeyStatic", nodeID: "*v1alpha1.EncryptionKeyNodeID", kms: "*v1alpha1.EncryptionKeyKMS", slot: "int always", tpm: "*v1alpha1.EncryptionKeyTPM"}
    v1alpha1.EncryptionKeyKMS: {endpoint: "string always"}
    v1alpha1.EncryptionKeyNodeID: {}
    v1alpha1.EncryptionKeyStatic: {passphrase: "string"}
    v1alpha1.EncryptionKeyTPM: {checkSecurebootStatusOnEnroll: "*bool"}
    v1alpha1.EtcdConfig: {image: "string", ca: "*x509.PEMEncodedCertificateAndKey always", extraArgs: "{}meta.ArgValue", subnet: "string", advertisedSubnets: "[]string", listenSubnets: "[]string"}
    v1alpha1.ExternalCloudProviderConfig: {enabled: "*bool", manifests: "[]string"}
    v1alpha1.ExtraHost: {ip: "string always", aliases: "[]string always"}
    v1alpha1.ExtraMount: {destination: "string always", type: "string", source: "string", options: "[]string", uidMappings: "[]v1alpha1.LinuxIDMapping", gidMappings: "[]v1alpha1.LinuxIDMapping"}
    v1alpha1.FeaturesConfig: {rbac: "*bool", stableHostname: "*bool", kubernetesTalosAPIAccess: "*v1alpha1.KubernetesTalosAPIAccessConfig", apidCheckExtKeyUsage: "*bool", diskQuotaSupport: "*bool", kubePrism: "*v1alpha1.KubePrism", hostDNS: "*v1alpha1.HostDNSConfig", imageCache: "*v1alpha1.ImageCacheConfig", nodeAddressSortAlgorithm: "string"}
    v1alpha1.FlannelCNIConfig: {extraArgs: "[]string", kubeNetworkPoliciesEnabled: "*bool"}
    v1alpha1.HostDNSConfig: {enabled: "*bool", forwardKubeDNSToHost: "*bool", resolveMemberNames: "*bool"}
    v1alpha1.ImageCacheConfig: {localEnabled: "*bool"}
    v1alpha1.InstallConfig: {disk: "string", diskSelector: "*v1alpha1.InstallDiskSelector", extraKernelArgs: "[]string", image: "string", extensions: "[]v1alpha1.InstallExtensionConfig", bootloader: "*bool", wipe: "*bool always", legacyBIOSSupport: "*bool", grubUseUKICmdline: "*bool"}
    v1alpha1.InstallDiskSelector: {size: "*v1alpha1.InstallDiskSizeMatcher", name: "string", model: "string", serial: "string", modalias: "string", uuid: "string", wwid: "string", type: "string", busPath: "string"}
    v1alpha1.InstallExtensionConfig: {image: "string always"}
    v1alpha1.KernelConfig: {modules: "[]*v1alpha1.KernelModuleConfig"}
    v1alpha1.KernelModuleConfig: {name: "string always", parameters: "[]string"}
    v1alpha1.KubePrism: {enabled: "*bool", port: "int"}
    v1alpha1.KubeSpanFilters: {endpoints: "[]string", excludeAdvertisedNetworks: "[]string"}
    v1alpha1.KubeletConfig: {image: "string", clusterDNS: "[]string", extraArgs: "{}meta.ArgValue", extraMounts: "[]v1alpha1.ExtraMount", extraConfig: "{}any", credentialProviderConfig: "{}any", defaultRuntimeSeccompProfileEnabled: "*bool", registerWithFQDN: "*bool", nodeIP: "*v1alpha1.KubeletNodeIPConfig", skipNodeRegistration: "*bool", disableManifestsDirectory: "*bool"}
    v1alpha1.KubeletNodeIPConfig: {validSubnets: "[]string"}
    v1alpha1.KubernetesTalosAPIAccessConfig: {enabled: "*bool", allowedRoles: "[]string", allowedKubernetesNamespaces: "[]string"}
    v1alpha1.LinuxIDMapping: {containerID: "uint32 always", hostID: "uint32 always", size: "uint32 always"}
    v1alpha1.LoggingConfig: {destinations: "[]v1alpha1.LoggingDestination always"}
    v1alpha1.LoggingDestination: {endpoint: "*v1alpha1.Endpoint always", format: "string always", extraTags: "{}string"}
    v1alpha1.MachineConfig: {type: "string always", token: "string always", ca: "*x509.PEMEncodedCertificateAndKey", acceptedCAs: "[]*x509.PEMEncodedCertificate", certSANs: "[]string always", controlPlane: "*v1alpha1.MachineControlPlaneConfig", kubelet: "*v1alpha1.KubeletConfig", pods: "[]{}any", network: "*v1alpha1.NetworkConfig", disks: "[]*v1alpha1.MachineDisk", install: "*v1alpha1.InstallConfig", files: "[]*v1alpha1.MachineFile", env: "{}string", time: "*v1alpha1.TimeConfig", sysctls: "{}string", sysfs: "{}string", registries: "v1alpha1.RegistriesConfig", systemDiskEncryption: "*v1alpha1.SystemDiskEncryptionConfig", features: "*v1alpha1.FeaturesConfig", udev: "*v1alpha1.UdevConfig", logging: "*v1alpha1.LoggingConfig", kernel: "*v1alpha1.KernelConfig", seccompProfiles: "[]*v1alpha1.MachineSeccompProfile", baseRuntimeSpecOverrides: "{}any", nodeLabels: "{}string", nodeAnnotations: "{}string", nodeTaints: "{}string"}
    v1alpha1.MachineControlPlaneConfig: {controllerManager: "*v1alpha1.MachineControllerManagerConfig", scheduler: "*v1alpha1.MachineSchedulerConfig"}
    v1alpha1.MachineControllerManagerConfig: {disabled: "*bool"}
    v1alpha1.MachineDisk: {device: "string", partitions: "[]*v1alpha1.DiskPartition"}
    v1alpha1.MachineFile: {content: "string always", permissions: "uint32 always", path: "string always", op: "string always"}
    v1alpha1.MachineSchedulerConfig: {disabled: "*bool"}
    v1alpha1.MachineSeccompProfile: {name: "string always", value: "{}any always"}
    v1alpha1.NetworkConfig: {hostname: "string", interfaces: "[]*v1alpha1.Device", nameservers: "[]string", searchDomains: "[]string", extraHostEntries: "[]*v1alpha1.ExtraHost", kubespan: "*v1alpha1.NetworkKubeSpan", disableSearchDomain: "*bool"}
    v1alpha1.NetworkDeviceSelector: {busPath: "string", hardwareAddr: "string", permanentAddr: "string", pciID: "string", driver: "string", physical: "*bool"}
    v1alpha1.NetworkKubeSpan: {enabled: "*bool", advertiseKubernetesNetworks: "*bool", allowDownPeerBypass: "*bool", harvestExtraEndpoints: "*bool", mtu: "*uint32", filters: "*v1alpha1.KubeSpanFilters"}
    v1alpha1.ProxyConfig: {disabled: "*bool", image: "string", mode: "string", extraArgs: "{}meta.ArgValue"}
    v1alpha1.RegistriesConfig: {mirrors: "{}*v1alpha1.RegistryMirrorConfig", config: "{}*v1alpha1.RegistryConfig"}
    v1alpha1.RegistryAuthConfig: {username: "string", password: "string", auth: "string", identityToken: "string"}
    v1alpha1.RegistryConfig: {tls: "*v1alpha1.RegistryTLSConfig", auth: "*v1alpha1.RegistryAuthConfig"}
    v1alpha1.RegistryKubernetesConfig: {disabled: "*bool"}
    v1alpha1.RegistryMirrorConfig: {endpoints: "[]string always", overridePath: "*bool", skipFallback: "*bool"}
    v1alpha1.RegistryServiceConfig: {disabled: "*bool", endpoint: "string"}
    v1alpha1.RegistryTLSConfig: {clientIdentity: "*x509.PEMEncodedCertificateAndKey", ca: "v1alpha1.Base64Bytes", insecureSkipVerify: "*bool"}
    v1alpha1.ResourcesConfig: {requests: "{}any", limits: "{}any"}
    v1alpha1.Route: {network: "string always", gateway: "string always", source: "string", metric: "uint32", mtu: "uint32"}
    v1alpha1.STP: {enabled: "*bool"}
    v1alpha1.SchedulerConfig: {image: "string", extraArgs: "{}meta.ArgValue", extraVolumes: "[]v1alpha1.VolumeMountConfig", env: "{}string", resources: "*v1alpha1.ResourcesConfig", config: "{}any"}
    v1alpha1.SystemDiskEncryptionConfig: {state: "*v1alpha1.EncryptionConfig", ephemeral: "*v1alpha1.EncryptionConfig"}
    v1alpha1.TimeConfig: {disabled: "*bool", servers: "[]string", bootTimeout: "duration"}
    v1alpha1.UdevConfig: {rules: "[]string"}
    v1alpha1.VIPEquinixMetalConfig: {apiToken: "string always"}
    v1alpha1.VIPHCloudConfig: {apiToken: "string always"}
    v1alpha1.Vlan: {addresses: "[]string", cidr: "string", routes: "[]*v1alpha1.Route always", dhcp: "*bool", vlanId: "uint16 always", mtu: "uint32", vip: "*v1alpha1.DeviceVIPConfig", dhcpOptions: "*v1alpha1.DHCPOptions"}
    v1alpha1.VolumeMountConfig: {hostPath: "string always", mountPath: "string always", readonly: "bool"}
    x509.PEMEncodedCertificate: {crt: "base64 always"}
    x509.PEMEncodedCertificateAndKey: {crt: "base64 always", key: "base64 always"}
    x509.PEMEncodedKey: {key: "base64 always"}
  enums:
    block.EncryptionProviderType: {"none": 0, "luks2": 1}
    block.FilesystemType: {"none": 0, "xfs": 1, "vfat": 2, "ext4": 3, "iso9660": 4, "swapi": 5, "virtiofs": 6, "btrfs": 7}
    block.VolumeType: {"partition": 0, "disk": 1, "tmpfs": 2, "directory": 3, "symlink": 4, "overlay": 5, "external": 6}
    nethelpers.ADLACPActive: {"off": 0, "on": 1}
    nethelpers.ADSelect: {"stable": 0, "bandwidth": 1, "count": 2}
    nethelpers.ARPAllTargets: {"any": 0, "all": 1}
    nethelpers.ARPValidate: {"none": 0, "active": 1, "backup": 2, "all": 3, "filter": 4, "filter-active": 5, "filter-backup": 6}
    nethelpers.AutoHostnameKind: {"off": 0, "talos-addr": 1, "stable": 2}
    nethelpers.BondMode: {"balance-rr": 0, "active-backup": 1, "balance-xor": 2, "broadcast": 3, "802.3ad": 4, "balance-tlb": 5, "balance-alb": 6}
    nethelpers.BondXmitHashPolicy: {"layer2": 0, "layer3+4": 1, "layer2+3": 2, "encap2+3": 3, "encap3+4": 4}
    nethelpers.ClientIdentifier: {"none": 0, "mac": 1, "duid": 2}
    nethelpers.DNSProtocol: {"Do53": 0, "DoT": 1, "DoH": 2}
    nethelpers.DefaultAction: {"accept": 0, "block": 1}
    nethelpers.FailOverMAC: {"none": 0, "active": 1, "follow": 2}
    nethelpers.LACPRate: {"slow": 0, "fast": 1}
    nethelpers.PrimaryReselect: {"always": 0, "better": 1, "failure": 2}
    nethelpers.Protocol: {"icmp": 1, "tcp": 6, "udp": 17, "icmpv6": 58}
    nethelpers.RoutingRuleAction: {"unspec": 0, "unicast": 1, "blackhole": 6, "unreachable": 7, "prohibit": 8}
    nethelpers.RoutingTable: {"unspec": 0, "1": 1, "2": 2, "3": 3, "4": 4, "5": 5, "6": 6, "7": 7, "8": 8, "9": 9, "10": 10, "11": 11, "12": 12, "13": 13, "14": 14, "15": 15, "16": 16, "17": 17, "18": 18, "19": 19, "20": 20, "21": 21, "22": 22, "23": 23, "24": 24, "25": 25, "26": 26, "27": 27, "28": 28, "29": 29, "30": 30, "31": 31, "32": 32, "33": 33, "34": 34, "35": 35, "36": 36, "37": 37, "38": 38, "39": 39, "40": 40, "41": 41, "42": 42, "43": 43, "44": 44, "45": 45, "46": 46, "47": 47, "48": 48, "49": 49, "50": 50, "51": 51, "52": 52, "53": 53, "54": 54, "55": 55, "56": 56, "57": 57, "58": 58, "59": 59, "60": 60, "61": 61, "62": 62, "63": 63, "64": 64, "65": 65, "66": 66, "67": 67, "68": 68, "69": 69, "70": 70, "71": 71, "72": 72, "73": 73, "74": 74, "75": 75, "76": 76, "77": 77, "78": 78, "79": 79, "80": 80, "81": 81, "82": 82, "83": 83, "84": 84, "85": 85, "86": 86, "87": 87, "88": 88, "89": 89, "90": 90, "91": 91, "92": 92, "93": 93, "94": 94, "95": 95, "96": 96, "97": 97, "98": 98, "99": 99, "100": 100, "101": 101, "102": 102, "103": 103, "104": 104, "105": 105, "106": 106, "107": 107, "108": 108, "109": 109, "110": 110, "111": 111, "112": 112, "113": 113, "114": 114, "115": 115, "116": 116, "117": 117, "118": 118, "119": 119, "120": 120, "121": 121, "122": 122, "123": 123, "124": 124, "125": 125, "126": 126, "127": 127, "128": 128, "129": 129, "130": 130, "131": 131, "132": 132, "133": 133, "134": 134, "135": 135, "136": 136, "137": 137, "138": 138, "139": 139, "140": 140, "141": 141, "142": 142, "143": 143, "144": 144, "145": 145, "146": 146, "147": 147, "148": 148, "149": 149, "150": 150, "151": 151, "152": 152, "153": 153, "154": 154, "155": 155, "156": 156, "157": 157, "158": 158, "159": 159, "160": 160, "161": 161, "162": 162, "163": 163, "164": 164, "165": 165, "166": 166, "167": 167, "168": 168, "169": 169, "170": 170, "171": 171, "172": 172, "173": 173, "174": 174, "175": 175, "176": 176, "177": 177, "178": 178, "179": 179, "180": 180, "181": 181, "182": 182, "183": 183, "184": 184, "185": 185, "186": 186, "187": 187, "188": 188, "189": 189, "190": 190, "191": 191, "192": 192, "193": 193, "194": 194, "195": 195, "196": 196, "197": 197, "198": 198, "199": 199, "200": 200, "201": 201, "202": 202, "203": 203, "204": 204, "205": 205, "206": 206, "207": 207, "208": 208, "209": 209, "210": 210, "211": 211, "212": 212, "213": 213, "214": 214, "215": 215, "216": 216, "217": 217, "218": 218, "219": 219, "220": 220, "221": 221, "222": 222, "223": 223, "224": 224, "225": 225, "226": 226, "227": 227, "228": 228, "229": 229, "230": 230, "231": 231, "232": 232, "233": 233, "234": 234, "235": 235, "236": 236, "237": 237, "238": 238, "239": 239, "240": 240, "241": 241, "242": 242, "243": 243, "244": 244, "245": 245, "246": 246, "247": 247, "248": 248, "249": 249, "250": 250, "251": 251, "252": 252, "default": 253, "main": 254, "local": 255}
    nethelpers.VLANProtocol: {"802.1q": 33024, "802.1ad": 34984}
    nethelpers.WOLMode: {"phy": 1, "unicast": 2, "multicast": 4, "broadcast": 8, "magic": 32, "magicsecure": 64, "filter": 128}
    storage.LVMLogicalVolumeType: {"linear": 0, "raid1": 1, "raid0": 2, "raid10": 3}
    storage.MDLevel: {"raid1": 0}
    storage.MDMetadata: {"1.0": 0, "1.2": 1}
  scalars:
    block.ByteSize: overwritten
    block.Size: plain
    cel.Expression: overwritten
    meta.Addr: plain
    meta.AddrPort: plain
    meta.ArgValue: unmergeable
    meta.Prefix: plain
    meta.URL: plain
    nethelpers.HardwareAddr: plain
    netip.Addr: unmergeable
    netip.AddrPort: unmergeable
    netip.Prefix: unmergeable
    network.PortRange: plain
    v1alpha1.Base64Bytes: plain
    v1alpha1.DiskSize: plain
    v1alpha1.Endpoint: plain
    v1alpha1.InstallDiskSizeMatcher: unmergeable
