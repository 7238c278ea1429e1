# The least that a pool file needs. Everything else comes from the cluster, or has a default.
cluster: demo
pool: md0
