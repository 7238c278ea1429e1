# Patches that Talos 1.13 accepts on the rendered config. The differential test tries each, and mutations of them.
# An entry that is a list is one patch of several documents.

# The v1alpha1 document.
- machine:
    kubelet:
      extraMounts:
        - {destination: /var/lib/data, type: bind, source: /var/lib/data, options: [bind, rshared, rw]}
      nodeIP: {validSubnets: [192.0.2.0/24, "!192.0.2.7/32"]}
      registerWithFQDN: true
- machine:
    kubelet:
      extraArgs: {max-pods: "150", rotate-server-certificates: "true"}
      clusterDNS: [10.95.0.10]
      defaultRuntimeSeccompProfileEnabled: true
- machine:
    kubelet:
      extraConfig:
        maxPods: 200
        serializeImagePulls: false
        allowedUnsafeSysctls: [net.core.somaxconn]
        systemReserved: {cpu: 100m, pid: "1000"}
        evictionHard: {nodefs.available: 12%}
- machine:
    kubelet:
      credentialProviderConfig:
        apiVersion: kubelet.config.k8s.io/v1
        kind: CredentialProviderConfig
        providers: [{name: cloud, matchImages: ["*.example.com"]}]
- machine:
    sysctls: {vm.nr_hugepages: "1024", fs.inotify.max_user_watches: 524288}
    sysfs: {kernel.mm.transparent_hugepage.enabled: madvise}
    env: {GOMAXPROCS: "2"}
    certSANs: [node.example.com]
- machine:
    nodeLabels: {example.com/tier: batch}
    nodeAnnotations: {example.com/rack: r12}
    nodeTaints: {example.com/tier: "batch:NoSchedule"}
- machine:
    kernel:
      modules: [{name: drbd, parameters: [usermode_helper=disabled]}, {name: zfs}]
    udev: {rules: ['SUBSYSTEM=="drm", GROUP="44"']}
- machine:
    files:
      - {op: create, path: /var/etc/note, permissions: 420, content: hello}
      - {op: overwrite, path: /etc/lvm/lvm.conf, permissions: 420, content: "backup {}"}
- machine:
    install:
      disk: /dev/sda
      wipe: true
      extraKernelArgs: [console=ttyS0]
      diskSelector: {size: ">= 40GB", model: "QEMU*", type: ssd}
- machine: {install: {grubUseUKICmdline: false, legacyBIOSSupport: true}}
- machine:
    time: {servers: [ntp.example.com], bootTimeout: 2m, disabled: false}
- machine:
    registries:
      mirrors:
        quay.io: {endpoints: ["https://cache.example.com/v2/quay"], overridePath: true, skipFallback: true}
      config:
        cache.example.com:
          tls: {insecureSkipVerify: true}
          auth: {username: puller, password: made-up-password}
- machine:
    features:
      hostDNS: {enabled: true, forwardKubeDNSToHost: true, resolveMemberNames: true}
      kubePrism: {enabled: true, port: 7445}
      diskQuotaSupport: true
      imageCache: {localEnabled: true}
      nodeAddressSortAlgorithm: v2
- machine:
    logging:
      destinations: [{endpoint: "udp://192.0.2.9:6051/", format: json_lines, extraTags: {pool: md0}}]
- machine:
    systemDiskEncryption:
      ephemeral: {provider: luks2, keys: [{nodeID: {}, slot: 0}, {static: {passphrase: made-up-phrase}, slot: 1}]}
- machine:
    disks: [{device: /dev/vdb, partitions: [{mountpoint: /var/mnt/data, size: 10GB}]}]
- machine:
    seccompProfiles: [{name: audit.json, value: {defaultAction: SCMP_ACT_LOG}}]
    baseRuntimeSpecOverrides: {process: {rlimits: [{type: RLIMIT_NOFILE, hard: 4096, soft: 1024}]}}
    pods: [{apiVersion: v1, kind: Pod, metadata: {name: probe}}]
- machine:
    network:
      hostname: worker-a
      searchDomains: [example.com]
      extraHostEntries: [{ip: 192.0.2.4, aliases: [cache.example.com]}]
- machine:
    network:
      interfaces:
        - interface: eth0
          dhcp: true
          mtu: 9000
          dhcpOptions: {routeMetric: 100}
          vlans: [{vlanId: 40, addresses: [192.0.2.40/24]}]
        - deviceSelector: {busPath: "0*", physical: true}
          addresses: [198.51.100.5/24]
          routes: [{network: 203.0.113.0/24, gateway: 198.51.100.1, metric: 10}]
- machine:
    network:
      interfaces:
        - {interface: bond0, bond: {mode: 802.3ad, lacpRate: fast, miimon: 100, interfaces: [eth1, eth2]}}
        - {interface: br0, bridge: {interfaces: [eth3], stp: {enabled: true}}}
        - {interface: eth4, ignore: true}
- machine:
    network:
      interfaces:
        - interface: wg0
          wireguard:
            privateKey: &key MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE=
            peers: [{publicKey: *key, endpoint: "192.0.2.2:51820", allowedIPs: [192.0.2.0/24]}]
- machine:
    network:
      kubespan: {enabled: true, mtu: 1400, filters: {endpoints: [0.0.0.0/0]}}
- cluster:
    network: {podSubnets: [10.200.0.0/16], cni: {name: none}}
    proxy: {disabled: true}
    discovery: {registries: {service: {disabled: false, endpoint: "https://discovery.example.com"}}}
- cluster:
    externalCloudProvider: {enabled: true}
    allowSchedulingOnControlPlanes: true
    apiServer: {extraArgs: {v: "2"}, admissionControl: [{name: PodSecurity, configuration: {kind: A}}]}
    inlineManifests: [{name: one, contents: "{}"}]
- debug: true
  version: v1alpha1

# Deletions.
- machine:
    kubelet: {extraConfig: {evictionSoft: {$patch: delete}, evictionSoftGracePeriod: {$patch: delete}}}
    features: {kubePrism: {$patch: delete}}
    install: {disk: {$patch: delete}}
- machine:
    network:
      extraHostEntries: [{ip: 10.96.0.34, $patch: delete}, {ip: 10.96.0.34, aliases: [api.example.com]}]
- - machine: {network: {nameservers: {$patch: delete}, searchDomains: {$patch: delete}}}
  - {apiVersion: v1alpha1, kind: ResolverConfig, nameservers: [{address: 192.0.2.53}], searchDomains: {domains: [a.b]}}

# The other kinds.
- {apiVersion: v1alpha1, kind: BlackholeRouteConfig, name: 203.0.113.0/24, metric: 5}
- {apiVersion: v1alpha1, kind: BondConfig, name: bond1, links: [eth1, eth2], bondMode: active-backup, miimon: 100}
- {apiVersion: v1alpha1, kind: BridgeConfig, name: br1, links: [eth5], stp: {enabled: true}}
- {apiVersion: v1alpha1, kind: DHCPv4Config, name: eth0, routeMetric: 200, clientIdentifier: mac}
- {apiVersion: v1alpha1, kind: DHCPv6Config, name: eth0, clientIdentifier: duid, duidRaw: "00:01:00:01:23:45"}
- {apiVersion: v1alpha1, kind: DummyLinkConfig, name: dummy1, addresses: [{address: 192.0.2.77/32}]}
- {apiVersion: v1alpha1, kind: EnvironmentConfig, variables: {GOMAXPROCS: "2"}}
- {apiVersion: v1alpha1, kind: EthernetConfig, name: eth0, features: {tx-checksum-ip-generic: false}, rings: {rx: 512}}
- {apiVersion: v1alpha1, kind: EventSinkConfig, endpoint: "192.0.2.9:4002"}
- apiVersion: v1alpha1
  kind: ExistingVolumeConfig
  name: old
  discovery: {volumeSelector: {match: 'volume.partition_label == "old"'}}
  mount: {readOnly: true}
- apiVersion: v1alpha1
  kind: ExtensionServiceConfig
  name: agent
  environment: [LEVEL=info]
  configFiles: [{content: "a=b", mountPath: /usr/local/etc/agent.conf}]
- {apiVersion: v1alpha1, kind: ExternalVolumeConfig, name: share, filesystemType: virtiofs, mount: {virtiofs: {tag: a}}}
- {apiVersion: v1alpha1, kind: HCloudVIPConfig, name: 192.0.2.50, link: eth0, apiToken: made-up-token}
- {apiVersion: v1alpha1, kind: HostnameConfig, auto: "off", hostname: worker-b}
- apiVersion: v1alpha1
  kind: ImageVerificationConfig
  rules:
    - {image: "registry.example.com/*", keyless: {issuer: "https://id.example.com", subject: build@example.com}}
    - {image: "cache.example.com/*", skip: true}
- {apiVersion: v1alpha1, kind: KmsgLogConfig, name: remote, url: "tcp://192.0.2.9:6050/"}
- {apiVersion: v1alpha1, kind: KubeSpanConfig, enabled: true, mtu: 1380}
- {apiVersion: v1alpha1, kind: KubeSpanEndpointsConfig, extraAnnouncedEndpoints: ["192.0.2.8:51820"]}
- {apiVersion: v1alpha1, kind: Layer2VIPConfig, name: 192.0.2.51, link: eth0}
- {apiVersion: v1alpha1, kind: LinkAliasConfig, name: net0, selector: {match: 'link.driver == "virtio_net"'}}
- apiVersion: v1alpha1
  kind: LinkConfig
  name: eth6
  mtu: 1450
  addresses: [{address: 192.0.2.60/24}]
  routes: [{destination: 203.0.113.0/24, gateway: 192.0.2.1, table: main}]
- - {apiVersion: v1alpha1, kind: NetworkDefaultActionConfig, ingress: block}
  - apiVersion: v1alpha1
    kind: NetworkRuleConfig
    name: kubelet
    portSelector: {ports: [10250, 50000-50001], protocol: tcp}
    ingress: [{subnet: 10.0.0.0/8, except: 10.9.0.0/16}]
- {apiVersion: v1alpha1, kind: OOMConfig, sampleInterval: 200ms, triggerExpression: "memory_full_avg10 > 20.0"}
- {apiVersion: v1alpha1, kind: PCIDriverRebindConfig, name: "0000:04:00.0", targetDriver: vfio-pci}
- {apiVersion: v1alpha1, kind: RawVolumeConfig, name: osd, provisioning: {diskSelector: {match: "true"}, minSize: 9GiB}}
- {apiVersion: v1alpha1, kind: RegistryAuthConfig, name: cache.example.com, username: puller, password: made-up-word}
- apiVersion: v1alpha1
  kind: RegistryMirrorConfig
  name: docker.io
  endpoints: [{url: "https://cache.example.com/v2/hub", overridePath: true}]
  skipFallback: true
- {apiVersion: v1alpha1, kind: RegistryTLSConfig, name: cache.example.com, insecureSkipVerify: true}
- {apiVersion: v1alpha1, kind: RoutingRuleConfig, name: "1000", src: 192.0.2.0/24, table: "100"}
- {apiVersion: v1alpha1, kind: SideroLinkConfig, apiUrl: "https://link.example.com/"}
- {apiVersion: v1alpha1, kind: StaticHostConfig, name: 192.0.2.4, hostnames: [cache.example.com]}
- {apiVersion: v1alpha1, kind: SwapVolumeConfig, name: swap, provisioning: {diskSelector: {match: "true"}, maxSize: 4GiB}}
- {apiVersion: v1alpha1, kind: TCPProbeConfig, name: proxy, endpoint: "proxy.example.com:3128", interval: 5s}
- {apiVersion: v1alpha1, kind: TimeSyncConfig, ntp: {servers: [ntp.example.com]}, bootTimeout: 1m}
- {apiVersion: v1alpha1, kind: TrustedRootsConfig, name: company, certificates: "not read until boot"}
- apiVersion: v1alpha1
  kind: UserVolumeConfig
  name: scratch
  provisioning: {diskSelector: {match: "!system_disk"}, minSize: 10GiB, maxSize: 50GiB, grow: true}
  filesystem: {type: xfs}
  encryption: {provider: luks2, keys: [{slot: 0, nodeID: {}}]}
- {apiVersion: v1alpha1, kind: UserVolumeConfig, name: folder, volumeType: directory}
- {apiVersion: v1alpha1, kind: VLANConfig, name: eth0.30, vlanID: 30, parent: eth0}
- {apiVersion: v1alpha1, kind: VRFConfig, name: blue, links: [eth7], table: "123"}
- {apiVersion: v1alpha1, kind: VolumeConfig, name: EPHEMERAL, provisioning: {maxSize: 40GiB, grow: false}}
- {apiVersion: v1alpha1, kind: WatchdogTimerConfig, device: /dev/watchdog0, timeout: 2m}
- apiVersion: v1alpha1
  kind: WireguardConfig
  name: wg1
  privateKey: *key
  listenPort: 51820
  peers: [{publicKey: *key, endpoint: "192.0.2.2:51820", allowedIPs: [192.0.2.0/24]}]
- {apiVersion: v1alpha1, kind: ZswapConfig, maxPoolPercent: 25, shrinkerEnabled: true}
