# What Talos's code does beyond its types. The end-to-end tests hold this file to that code.

# A patch appends to a list, unless the list's struct is named here and an item with the same key exists.
identities:
  v1alpha1.Device: {keys: [interface, deviceSelector], unless: deviceSelector.physical}
  v1alpha1.Vlan: {keys: [vlanId]}
  v1alpha1.AdmissionPluginConfig: {keys: [name]}
  extensions.ConfigFile: {keys: [mountPath]}
  security.ImageVerificationRuleV1Alpha1: {keys: [image], replace: true}

# The part of a node's validation that the agent repeats. docs/node-rules.md lists the rest.
#
# Where a rule holds:
#   in             the kinds of document; v1alpha1 is the one with `machine` and `cluster`
#                  `config` is all of them, for `when` and `needs` on the settings of src/settings.rs
#   since, until   the first and the last Talos minor that have the rule
#   at             each place inside it; lists are entered by themselves, and * is any key
#   when           only where each key has one of these values; null is unset, and `set` is any
# What it asks there:
#   needs          each is set; of "a or b", one
#   forbids        none is set
#   exclusive      at most one is set
#   conflictsWith  none of these is set in the v1alpha1 document; talos-types.yaml has the conflicts that always hold
#   distinct       in each list, no two items have the same value for that key
#   ascending      of these sizes in bytes, none is greater than the next
#   choices        each, if set, is one of these
#   formats        each, if set, has a form that src/talos/formats.rs knows
#   keyFormats     each key of that map has such a form
# `problem` and `fix` take the place of the usual words.
rules:
  # What every worker needs.
  - in: [config]
    needs: [machine.type, machine.ca.crt or machine.acceptedCAs, cluster.controlPlane.endpoint]
    fix: give it, and do not delete it
  - in: [v1alpha1]
    at: cluster.controlPlane
    since: 14
    needs: [endpoint]
    fix: remove the whole of cluster.controlPlane
  - in: [v1alpha1]
    when: {persist: [false]}
    needs: [persist]
    problem: sets persist to false, which Talos refuses
    fix: remove that
  - in: [v1alpha1]
    choices: {machine.type: [worker, join]}
    problem: would not make a worker
    fix: "write `type: worker`"
  # Talos passes these three, and then no Node registers.
  - in: [config]
    since: 14
    needs: [cluster.network]
    problem: would not make a worker, since Talos starts no kubelet without the cluster's network
    fix: add a KubeNetworkConfig
  - in: [v1alpha1, KubeNodeConfig]
    forbids: [machine.kubelet.skipNodeRegistration, skipNodeRegistration]
    problem: would not make a worker, since its kubelet would have no apiserver
  - in: [v1alpha1, KubeClusterConfig]
    formats: {cluster.controlPlane.endpoint: url https, endpoint: url https}
    problem: would not make a worker, since the kubelet logs in only over TLS

  # What only a control plane may have.
  - in: [v1alpha1]
    forbids:
      - cluster.etcd
      - cluster.ca.key
      - machine.ca.key
      - machine.features.kubernetesTalosAPIAccess.enabled
      - machine.network.interfaces.vip
      - machine.network.interfaces.vlans.vip
    problem: is only allowed on a control plane, and not on a worker

  # The v1alpha1 document.
  - in: [v1alpha1]
    formats:
      cluster.controlPlane.endpoint: url
      machine.features.nodeAddressSortAlgorithm: v1 or v2
      machine.kubelet.nodeIP.validSubnets: subnet filter
      machine.nodeLabels.*: label value
      machine.nodeTaints.*: taint
      machine.registries.config.*: not null
      machine.registries.mirrors.*: not null
      machine.logging.destinations.endpoint: url tcp udp
    keyFormats:
      machine.nodeLabels: label key
      machine.nodeAnnotations: label key
      machine.nodeTaints: label key
    choices:
      machine.logging.destinations.format: [json_lines]
    distinct:
      cluster.inlineManifests: name
      machine.install.extensions: image
  - in: [v1alpha1, KubeletConfig]
    since: 11
    formats: {machine.kubelet.image: kubelet image, image: kubelet image}
  - in: [v1alpha1]
    at: cluster.externalCloudProvider
    when: {manifests: [set]}
    needs: [enabled]
  - in: [v1alpha1]
    at: machine.logging.destinations
    needs: [endpoint, format]
  - in: [v1alpha1]
    at: machine.features.hostDNS
    since: 13
    when: {forwardKubeDNSToHost: [true]}
    needs: [enabled]
  - in: [v1alpha1]
    at: machine.systemDiskEncryption.*
    needs: [keys]
    distinct: {keys: slot}
  - in: [v1alpha1]
    at: machine.systemDiskEncryption.*.keys
    needs: &key-source [static or nodeID or kms or tpm]
  - in: [v1alpha1]
    until: 13
    when: {machine.network.kubespan.enabled: [true]}
    needs: [cluster.discovery.enabled, cluster.id, cluster.secret]
  - in: [v1alpha1]
    when: {machine.network.kubespan.enabled: [true]}
    formats:
      machine.network.kubespan.mtu: 1280..4294967295
      machine.network.kubespan.filters.endpoints: subnet filter
  - in: [v1alpha1]
    at: machine.network.interfaces
    exclusive: [bond, bridge]
  - in: [v1alpha1]
    at: machine.network.interfaces
    when: &unless-ignored {ignore: [null, false]}
    needs: [interface or deviceSelector]
    exclusive: [interface, deviceSelector]
    formats:
      addresses: address or subnet
      cidr: address or subnet
      vlans.addresses: address or subnet
      vlans.cidr: address or subnet
      routes.network: subnet
      routes.gateway: address
      routes.source: address
      wireguard.privateKey: 32 bytes
      wireguard.peers.publicKey: 32 bytes
      wireguard.peers.allowedIPs: subnet
      wireguard.peers.endpoint: host and port
    choices:
      bond.mode: [balance-rr, active-backup, balance-xor, broadcast, 802.3ad, balance-tlb, balance-alb]
      bond.lacpRate: [slow, fast]
  - in: [v1alpha1]
    at: machine.network.interfaces
    when: *unless-ignored
    exclusive: [addresses, cidr]
  - in: [v1alpha1]
    at: machine.network.interfaces
    when: {ignore: [null, false], bond.lacpRate: [set]}
    needs: [bond.mode]
    choices: {bond.mode: [802.3ad]}
    fix: "remove bond.lacpRate, or set `mode: 802.3ad`"
  - in: [v1alpha1]
    at: machine.network.interfaces.wireguard.peers
    needs: [publicKey]
  - in: [v1alpha1]
    at: cluster.inlineManifests
    needs: [name]

  # Documents with a name.
  - in: [BGPInstanceConfig, BlackholeRouteConfig, BondConfig, BridgeConfig, CRICustomizationConfig, ContainerConfig,
         DHCPv4Config, DHCPv6Config, DiscoveryServiceConfig, DummyLinkConfig, EtcFileConfig, EthernetConfig,
         ExistingVolumeConfig, ExtensionServiceConfig, ExternalVolumeConfig, HCloudVIPConfig, HTTPProbeConfig,
         KernelModuleConfig, KmsgLogConfig, KubeExternalManifestConfig, KubeInlineManifestConfig, KubeStaticPodConfig,
         LVMLogicalVolumeConfig, LVMVolumeGroupConfig, Layer2VIPConfig, LinkAliasConfig, LinkConfig, NetworkRuleConfig,
         RAIDArrayConfig, RawVolumeConfig, RegistryAuthConfig, RegistryMirrorConfig, RegistryTLSConfig,
         RoutingRuleConfig, StaticHostConfig, SwapVolumeConfig, TCPProbeConfig, UserVolumeConfig, VLANConfig,
         VethConfig, VolumeConfig, VRFConfig, WireguardConfig]
    needs: [name]

  # Kubernetes.
  - in: [KubeClusterConfig]
    needs: [clusterName]
  - in: [KubeAPIServerCAConfig]
    formats: {acceptedCAs: certificate}
  - in: [KubeAPIServerCAConfig]
    at: issuingCA
    needs: [cert, key]
  - in: [KubeNetworkConfig]
    needs: [podSubnets, serviceSubnets]
    formats: {nodeCIDRMaskSizeIPv4: 1..32, nodeCIDRMaskSizeIPv6: 1..128}
  - in: [KubeletConfig]
    needs: [image]
  - in: [KubeNodeConfig]
    formats: {nodeIP.validSubnets: subnet filter, labels.*: label value, taints.*: taint}
    keyFormats: {labels: label key, annotations: label key, taints: label key}
  - in: [KubePrismConfig]
    needs: [port]
    formats: {port: 1..65535}
  - in: [KubeExternalManifestConfig, KubeInlineManifestConfig, KubeStaticPodConfig]
    formats: {name: object name}
  - in: [KubeExternalManifestConfig]
    needs: [url]
    formats: {url: url http https}
  - in: [KubeStaticPodConfig]
    needs: [pod]

  # Discovery. Only its document has an `endpoint`.
  - in: [DiscoveryServiceConfig]
    needs: [endpoint]
    formats: {endpoint: url http https grpc}
  - in: [DiscoveryIdentityConfig]
    needs: [clusterID, clusterSecret]
    formats: {clusterSecret: 32 bytes}
  - in: [config]
    when: {cluster.discovery.endpoint: [set]}
    needs: [cluster.id, cluster.secret]
  - in: [config]
    when: {cluster.discovery.enabled: [true], cluster.discovery.registries.service.disabled: [null, false]}
    needs: [cluster.id, cluster.secret]
  - in: [config]
    since: 14
    when: {machine.network.kubespan.enabled: [true]}
    needs: [cluster.discovery.enabled or cluster.discovery.endpoint]
    problem: &no-discovery has KubeSpan, which needs a discovery service
  - in: [config]
    since: 14
    when: {machine.network.kubespan.enabled: [true], cluster.discovery.registries.service.disabled: [true]}
    needs: [cluster.discovery.endpoint]
    problem: *no-discovery
    fix: set cluster.discovery.registries.service.disabled to false

  # Names and time.
  - in: [ResolverConfig]
    when: {hostDNS: [set]}
    conflictsWith: [machine.features.hostDNS]
  - in: [ResolverConfig]
    at: hostDNS
    when: {enabled: [null, false]}
    forbids: [forwardKubeDNSToHost, resolveMemberNames]
    fix: "remove it, or set `enabled: true`"
  - in: [ResolverConfig]
    at: nameservers
    since: 14
    needs: [address]
  - in: [ResolverConfig]
    at: nameservers
    when: {protocol: [DoT, DoH]}
    needs: [tlsServerName]
  - in: [ResolverConfig]
    at: nameservers
    when: {protocol: [null]}
    forbids: [tlsServerName]
  - in: [TimeSyncConfig]
    exclusive: [ntp, ptp]
  - in: [HostnameConfig]
    when: {auto: [null]}
    needs: [hostname]
    fix: &or-stable "add it, or set `auto: stable`"
  - in: [HostnameConfig]
    until: 13
    when: {auto: ["off"]}
    needs: [hostname]
    fix: *or-stable
  - in: [HostnameConfig]
    when: {auto: [stable]}
    exclusive: [auto, hostname]
  - in: [HostnameConfig]
    choices: {auto: ["off", stable]}
  - in: [StaticHostConfig]
    needs: [hostnames]
    formats: {name: address}

  # Links and routes.
  - in: [BondConfig, BridgeConfig, DummyLinkConfig, LinkConfig, VethConfig, VLANConfig, VRFConfig, WireguardConfig]
    at: addresses
    needs: [address]
  - in: [BondConfig]
    needs: [links, bondMode]
  - in: [VLANConfig]
    needs: [vlanID, parent]
    formats: {vlanID: 1..4094}
  - in: [VRFConfig]
    needs: [table]
  - in: [WireguardConfig]
    needs: [privateKey]
    formats: {privateKey: 32 bytes, listenPort: 0..65535}
  - in: [WireguardConfig]
    at: peers
    needs: [publicKey]
    formats: {publicKey: 32 bytes, presharedKey: 32 bytes}
  - in: [LinkAliasConfig]
    needs: [selector.match]
  - in: [DHCPv4Config, DHCPv6Config]
    when: {clientIdentifier: [duid]}
    needs: [duidRaw]
  - in: [DHCPv4Config, DHCPv6Config]
    when: {clientIdentifier: [null, none, mac]}
    forbids: [duidRaw]
    fix: "remove it, or set `clientIdentifier: duid`"
  - in: [Layer2VIPConfig, HCloudVIPConfig]
    needs: [link]
    formats: {name: address}
  - in: [HCloudVIPConfig]
    needs: [apiToken]
  - in: [BlackholeRouteConfig]
    formats: {name: subnet}
  - in: [RoutingRuleConfig]
    formats: {name: 1..4294967295}
  - in: [RoutingRuleConfig]
    when: {action: [null, unicast]}
    needs: [table]
  - in: [RoutingRuleConfig]
    when: {fwMask: [set]}
    needs: [fwMark]
  - in: [NetworkRuleConfig]
    needs: [portSelector.ports]
  - in: [NetworkRuleConfig]
    at: ingress
    needs: [subnet]
  - in: [TCPProbeConfig]
    needs: [endpoint]
  - in: [HTTPProbeConfig]
    needs: [url]
    formats: {url: url http https}
  - in: [VethConfig]
    needs: [peer.name]
  - in: [VethConfig]
    at: peer.addresses
    needs: [address]
  - in: [BGPInstanceConfig]
    needs: [localASN]
  - in: [BGPInstanceConfig]
    at: neighbors
    needs: [address or link]
    exclusive: [address, link]
  - in: [KubeSpanConfig]
    formats: {mtu: 1280..4294967295, filters.endpoints: subnet filter}

  # Volumes.
  - in: [VolumeConfig]
    until: 13
    choices: {name: [STATE, EPHEMERAL, IMAGECACHE]}
  - in: [VolumeConfig]
    since: 14
    choices: {name: [STATE, EPHEMERAL, IMAGECACHE, ETCD, CRI, KUBELET, LOG]}
  - in: [VolumeConfig]
    when: {name: [STATE, IMAGECACHE]}
    since: 14
    forbids: [mount]
  - in: [VolumeConfig]
    when: {name: [STATE]}
    forbids: [provisioning]
  - in: [VolumeConfig]
    when: {name: [STATE], encryption: [set]}
    conflictsWith: [machine.systemDiskEncryption.state]
  - in: [VolumeConfig]
    when: {name: [EPHEMERAL], encryption: [set]}
    conflictsWith: [machine.systemDiskEncryption.ephemeral]
  - in: [ExistingVolumeConfig, ExternalVolumeConfig, RawVolumeConfig, SwapVolumeConfig, UserVolumeConfig]
    formats: {name: volume name}
  - in: [RawVolumeConfig, SwapVolumeConfig, UserVolumeConfig]
    when: {volumeType: [null, partition]}
    needs: [provisioning.diskSelector.match, provisioning.minSize or provisioning.maxSize]
  - in: [LVMLogicalVolumeConfig, RawVolumeConfig, SwapVolumeConfig, UserVolumeConfig, VolumeConfig]
    at: provisioning
    ascending: [minSize, maxSize]
  - in: [RawVolumeConfig, SwapVolumeConfig, UserVolumeConfig, VolumeConfig]
    until: 12
    formats: {provisioning.maxSize: not negative}
    problem: is negative, which needs Talos 1.13
    fix: give the size itself
  - in: [UserVolumeConfig]
    when: {volumeType: [disk]}
    needs: [provisioning.diskSelector.match]
    forbids: [provisioning.minSize, provisioning.maxSize, provisioning.grow]
  - in: [UserVolumeConfig]
    when: {volumeType: [directory]}
    forbids: [provisioning, encryption, filesystem]
  - in: [UserVolumeConfig]
    choices: {volumeType: [partition, disk, directory], filesystem.type: [xfs, ext4, btrfs]}
  - in: [UserVolumeConfig]
    when: {filesystem.type: [ext4, btrfs]}
    forbids: [filesystem.projectQuotaSupport, filesystem.xfs]
  - in: &encrypted [RawVolumeConfig, SwapVolumeConfig, UserVolumeConfig, VolumeConfig]
    at: encryption
    needs: [provider, keys]
    distinct: {keys: slot}
  - in: *encrypted
    at: encryption.keys
    needs: *key-source
  - in: [ExistingVolumeConfig]
    needs: [discovery.volumeSelector.match]
  - in: [ExternalVolumeConfig]
    needs: [filesystemType, mount.virtiofs.tag]
    choices: {filesystemType: [virtiofs]}
  - in: [ZswapConfig]
    formats: {maxPoolPercent: 0..100}
  - in: [LVMLogicalVolumeConfig, LVMVolumeGroupConfig, RAIDArrayConfig]
    formats: {name: LVM name}
  - in: [LVMVolumeGroupConfig, RAIDArrayConfig]
    needs: [provisioning.volumeSelector.match]
  - in: [LVMLogicalVolumeConfig]
    needs: [provisioning.volumeGroup, provisioning.maxSize]
    formats: {provisioning.maxSize: not negative, mirrors: 1..4294967295, stripes: 2..4294967295}
  - in: [LVMLogicalVolumeConfig]
    when: {type: [null, raid0]}
    forbids: [mirrors]
  - in: [LVMLogicalVolumeConfig]
    when: {type: [null, raid1]}
    forbids: [stripes]
  - in: [UnattendedInstallConfig]
    needs: [provisioning.diskSelector.match]

  # Registries and images.
  - in: [RegistryMirrorConfig]
    at: endpoints
    needs: [url]
    formats: {url: url http https}
  - in: [RegistryTLSConfig]
    formats: {ca: certificate}
  - in: [RegistryAuthConfig]
    exclusive: [username, auth, identityToken]
  - in: [ImageVerificationConfig]
    at: rules
    needs: [image, skip or deny or keyless or publicKey]
    exclusive: [skip, deny, keyless, publicKey]
  - in: [ImageVerificationConfig]
    at: rules.keyless
    needs: [issuer, subject or subjectRegex]
  - in: [ImageVerificationConfig]
    at: rules.publicKey
    needs: [certificate]

  # Services.
  - in: [CRICustomizationConfig]
    formats: {name: label key}
  - in: [ContainerConfig]
    needs: [image]
    formats:
      name: lower-case name
      environment: variable
      mounts.*.destination: absolute path
      mounts.hostPath.source: absolute path
    choices: {network.mode: [none, host], security.profile: [restricted, privileged]}
  - in: [ContainerConfig]
    at: mounts
    needs: [userVolume.name or tmpfs.destination or hostPath.source, userVolume.destination or tmpfs or hostPath.destination]
    exclusive: [userVolume, tmpfs, hostPath]
  - in: [ExtensionServiceConfig]
    needs: [configFiles or environment]
  - in: [ExtensionServiceConfig]
    at: configFiles
    needs: [content, mountPath]
  - in: [EventSinkConfig]
    needs: [endpoint]
    formats: {endpoint: host and port}
  - in: [KmsgLogConfig]
    needs: [url]
    formats: {url: url tcp udp}
  - in: [SideroLinkConfig]
    needs: [apiUrl]
    formats: {apiUrl: url https grpc}
  - in: [WatchdogTimerConfig]
    needs: [device]
