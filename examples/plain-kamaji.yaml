# Kamaji without Cozystack or KubeVirt. The agent also makes the Talos PKI and the join token.
cluster: prod
clusterReleaseName: prod
pool: workers
# Optional: without it, the agent waits for the deployment to tell.
substrate: other
resources: {cpu: 4, memory: 16Gi}
bootstrap: {pki: true, tenant: true}
# Rolls the workers whenever their config changes, and not only to finish an upgrade.
rollout: onChange
