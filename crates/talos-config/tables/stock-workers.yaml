# By Talos minor, the worker config that its own code generates. scripts/talos-types.sh writes this.
10: |
  version: v1alpha1
  debug: false
  persist: true
  machine:
      type: worker
      token: ${TALOS_TOKEN}
      ca:
          crt: ${TALOS_CA_B64}
          key: ""
      certSANs: []
      kubelet:
          image: ghcr.io/siderolabs/kubelet:v1.33.6
          defaultRuntimeSeccompProfileEnabled: true
          disableManifestsDirectory: true
      network: {}
      install:
          wipe: false
      features:
          rbac: true
          stableHostname: true
          apidCheckExtKeyUsage: true
          diskQuotaSupport: true
          kubePrism:
              enabled: true
              port: 7445
          hostDNS:
              enabled: true
              forwardKubeDNSToHost: true
  cluster:
      id: ${CLUSTER_ID}
      secret: ${CLUSTER_SECRET}
      controlPlane:
          endpoint: https://${SVC_IP}:6443
      clusterName: ${RELEASE}
      network:
          dnsDomain: cluster.local
          podSubnets:
              - 10.244.0.0/16
          serviceSubnets:
              - 10.96.0.0/12
      token: ${BOOTSTRAP_TOKEN}
      ca:
          crt: ${K8S_CA_B64}
          key: ""
      discovery:
          enabled: true
          registries:
              kubernetes:
                  disabled: true
              service: {}
11: |
  version: v1alpha1
  debug: false
  persist: true
  machine:
      type: worker
      token: ${TALOS_TOKEN}
      ca:
          crt: ${TALOS_CA_B64}
          key: ""
      certSANs: []
      kubelet:
          image: ghcr.io/siderolabs/kubelet:v1.34.1
          defaultRuntimeSeccompProfileEnabled: true
          disableManifestsDirectory: true
      network: {}
      install:
          wipe: false
      features:
          rbac: true
          stableHostname: true
          apidCheckExtKeyUsage: true
          diskQuotaSupport: true
          kubePrism:
              enabled: true
              port: 7445
          hostDNS:
              enabled: true
              forwardKubeDNSToHost: true
  cluster:
      id: ${CLUSTER_ID}
      secret: ${CLUSTER_SECRET}
      controlPlane:
          endpoint: https://${SVC_IP}:6443
      clusterName: ${RELEASE}
      network:
          dnsDomain: cluster.local
          podSubnets:
              - 10.244.0.0/16
          serviceSubnets:
              - 10.96.0.0/12
      token: ${BOOTSTRAP_TOKEN}
      ca:
          crt: ${K8S_CA_B64}
          key: ""
      discovery:
          enabled: true
          registries:
              kubernetes:
                  disabled: true
              service: {}
12: |
  version: v1alpha1
  debug: false
  persist: true
  machine:
      type: worker
      token: ${TALOS_TOKEN}
      ca:
          crt: ${TALOS_CA_B64}
          key: ""
      certSANs: []
      kubelet:
          image: ghcr.io/siderolabs/kubelet:v1.35.2
          defaultRuntimeSeccompProfileEnabled: true
          disableManifestsDirectory: true
      network: {}
      install:
          wipe: false
          grubUseUKICmdline: true
      features:
          diskQuotaSupport: true
          kubePrism:
              enabled: true
              port: 7445
          hostDNS:
              enabled: true
              forwardKubeDNSToHost: true
  cluster:
      id: ${CLUSTER_ID}
      secret: ${CLUSTER_SECRET}
      controlPlane:
          endpoint: https://${SVC_IP}:6443
      clusterName: ${RELEASE}
      network:
          dnsDomain: cluster.local
          podSubnets:
              - 10.244.0.0/16
          serviceSubnets:
              - 10.96.0.0/12
      token: ${BOOTSTRAP_TOKEN}
      ca:
          crt: ${K8S_CA_B64}
          key: ""
      discovery:
          enabled: true
          registries:
              kubernetes:
                  disabled: true
              service: {}
  ---
  apiVersion: v1alpha1
  kind: HostnameConfig
  auto: stable
13: |
  version: v1alpha1
  debug: false
  persist: true
  machine:
      type: worker
      token: ${TALOS_TOKEN}
      ca:
          crt: ${TALOS_CA_B64}
          key: ""
      certSANs: []
      kubelet:
          image: ghcr.io/siderolabs/kubelet:v1.36.0
          defaultRuntimeSeccompProfileEnabled: true
          disableManifestsDirectory: true
      install:
          wipe: false
          grubUseUKICmdline: true
      features:
          diskQuotaSupport: true
          kubePrism:
              enabled: true
              port: 7445
          hostDNS:
              enabled: true
              forwardKubeDNSToHost: true
  cluster:
      id: ${CLUSTER_ID}
      secret: ${CLUSTER_SECRET}
      controlPlane:
          endpoint: https://${SVC_IP}:6443
      clusterName: ${RELEASE}
      network:
          dnsDomain: cluster.local
          podSubnets:
              - 10.244.0.0/16
          serviceSubnets:
              - 10.96.0.0/12
      token: ${BOOTSTRAP_TOKEN}
      ca:
          crt: ${K8S_CA_B64}
          key: ""
      discovery:
          enabled: true
          registries:
              kubernetes:
                  disabled: true
              service: {}
  ---
  apiVersion: v1alpha1
  kind: HostnameConfig
  auto: stable
14: |
  version: v1alpha1
  debug: false
  persist: true
  machine:
      type: worker
      token: ${TALOS_TOKEN}
      ca:
          crt: ${TALOS_CA_B64}
          key: ""
      certSANs: []
      features:
          diskQuotaSupport: true
  cluster:
      token: ${BOOTSTRAP_TOKEN}
  ---
  apiVersion: v1alpha1
  kind: DiscoveryServiceConfig
  name: default
  endpoint: https://discovery.talos.dev/
  ---
  apiVersion: v1alpha1
  kind: DiscoveryIdentityConfig
  clusterID: ${CLUSTER_ID}
  clusterSecret: ${CLUSTER_SECRET}
  ---
  apiVersion: v1alpha1
  kind: ResolverConfig
  hostDNS:
      enabled: true
      forwardKubeDNSToHost: true
  ---
  apiVersion: v1alpha1
  kind: VolumeConfig
  name: EPHEMERAL
  mount:
      secure: true
  ---
  apiVersion: v1alpha1
  kind: FilesystemTrimConfig
  interval: 168h0m0s
  ---
  apiVersion: v1alpha1
  kind: SecurityProfileConfig
  workloadIsolation: true
  ---
  apiVersion: v1alpha1
  kind: HostnameConfig
  auto: stable
  ---
  apiVersion: v1alpha1
  kind: KubeClusterConfig
  clusterName: ${RELEASE}
  endpoint: https://${SVC_IP}:6443
  ---
  apiVersion: v1alpha1
  kind: KubeNodeConfig
  nodeIP: {}
  ---
  apiVersion: v1alpha1
  kind: KubeletConfig
  image: ghcr.io/siderolabs/kubelet:v1.37.0
  config: {}
  defaultRuntimeSeccompProfileEnabled: true
  ---
  apiVersion: v1alpha1
  kind: KubeNetworkConfig
  dnsDomain: cluster.local
  podSubnets:
      - 10.244.0.0/16
  serviceSubnets:
      - 10.96.0.0/12
  ---
  apiVersion: v1alpha1
  kind: KubeAPIServerCAConfig
  acceptedCAs:
      - ${K8S_CA_PEM}
  ---
  apiVersion: v1alpha1
  kind: KubePrismConfig
  port: 7445
