# Where the agent's verdict may differ from Talos's, by words in the refusal.

# Talos's rules that the agent does not repeat. docs/node-rules.md lists them for users.
notRepeated:
  - base runtime spec overrides
  # CEL expressions.
  - selector is invalid
  - expression is invalid
  - "Selector.match: ERROR"
  # In a ContainerConfig.
  - duplicate destination
  - invalid image reference
  - part of two separate links
  - discovery service registry endpoint is invalid
  - "watchdog timeout: minimum value"
  # An empty patch, which the agent does not store.
  - config not found

# The agent's refusals of what Talos's validation passes.
ourOwn:
  - would not make a worker
  # A null in a list, which crashes the node later.
  - is empty; remove it
  # From docs/node-rules.md.
  - creates a file outside /var
  - which fails the boot
  - is not valid TOML
  - so no worker could join
  - is not a host name
  - so the entry resolves nothing
  - Talos refuses to pull the kubelet
  - give an image whose tag is its version
  - would exit
  - nothing of the node's
  - so the kubelet would not start
  - Talos would not start the kubelet
