# Kamaji without Cozystack or KubeVirt. The agent also makes the Talos PKI and the join token.
cluster: prod
clusterReleaseName: prod
pool: workers
resources: {cpu: 4, memory: 16Gi}
network:
  apiserverAddress: 192.0.2.10
  nameservers: [192.0.2.53]
  searchDomains: []
bootstrap: {pki: true, tenant: true}
# Rolls the workers when their config changes, so that an upgrade ends on the version that it names.
rollout: onChange
