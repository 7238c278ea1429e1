# A worker config of your own. The agent fills in what only the cluster knows, and adds no defaults.
cluster: prod
clusterReleaseName: prod
pool: workers
talos: {version: v1.13.6}
machineConfig: |
  version: v1alpha1
  machine:
    type: worker
    token: ${TALOS_TOKEN}
    ca:
      crt: ${TALOS_CA_B64}
    kubelet:
      image: ghcr.io/siderolabs/kubelet:v1.35.6
    network:
      extraHostEntries:
        - ip: ${SVC_IP}
          aliases: [${RELEASE}.${NS}.svc]
    install:
      disk: /dev/sda
    features:
      kubePrism: {enabled: false}
  cluster:
    clusterName: ${RELEASE}
    id: ${CLUSTER_ID}
    secret: ${CLUSTER_SECRET}
    token: ${BOOTSTRAP_TOKEN}
    ca:
      crt: ${K8S_CA_B64}
    controlPlane:
      endpoint: https://${RELEASE}.${NS}.svc:6443
    network:
      podSubnets: [10.243.0.0/16]
      serviceSubnets: [10.95.0.0/16]
# Keys like this one go on top.
nodeLabels: {example.com/tier: batch}
