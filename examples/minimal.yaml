# The least that a pool file needs. Everything else has Cozystack's defaults.
# In a chart that also sets the deployment's version, add `rollout: onChange`: see docs/upgrade-a-pool.md.
cluster: demo
pool: md0
