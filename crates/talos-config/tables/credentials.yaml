# Where each kind of Talos document holds real credentials. These are scrubbed from all output.
# v1alpha1 is the document without a kind. Lists are entered by themselves, and * is any key.

# The whole value is the credential.
values:
  v1alpha1:
    - machine.token
    - machine.ca.key
    - machine.registries.config.*.auth.password
    - machine.registries.config.*.auth.auth
    - machine.registries.config.*.auth.identityToken
    - machine.registries.config.*.tls.clientIdentity.key
    - machine.network.interfaces.wireguard.privateKey
    - machine.network.interfaces.vip.*.apiToken
    - machine.network.interfaces.vlans.vip.*.apiToken
    - machine.systemDiskEncryption.*.keys.static.passphrase
    - cluster.id
    - cluster.secret
    - cluster.token
    - cluster.aescbcEncryptionSecret
    - cluster.secretboxEncryptionSecret
    - cluster.ca.key
    - cluster.aggregatorCA.key
    - cluster.serviceAccount.key
    - cluster.etcd.ca.key
  DiscoveryIdentityConfig: [clusterID, clusterSecret]
  KubeAPIServerCAConfig: [issuingCA.key]
  KubeAggregatorCAConfig: [issuingCA.key]
  KubeServiceAccountConfig: [issuer.privateKey]
  KubeEtcdEncryptionConfig: [config.resources.providers.*.keys.secret]
  RegistryAuthConfig: [password, auth, identityToken]
  RegistryTLSConfig: [clientIdentity.key]
  WireguardConfig: [privateKey, peers.presharedKey]
  HCloudVIPConfig: [apiToken]
  VolumeConfig: [encryption.keys.static.passphrase]
  UserVolumeConfig: [encryption.keys.static.passphrase]
  RawVolumeConfig: [encryption.keys.static.passphrase]
  SwapVolumeConfig: [encryption.keys.static.passphrase]

# The value is a URL, and the login in it is the credential.
urls:
  v1alpha1:
    - machine.env.http_proxy
    - machine.env.https_proxy
    - machine.env.HTTP_PROXY
    - machine.env.HTTPS_PROXY
    - machine.registries.mirrors.*.endpoints
  RegistryMirrorConfig: [endpoints.url]
  EnvironmentConfig: [variables.http_proxy, variables.https_proxy, variables.HTTP_PROXY, variables.HTTPS_PROXY]
