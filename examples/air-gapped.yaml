# Workers without internet access: own registry, own time servers, a proxy for the rest.
cluster: demo
pool: offline
kubelet:
  imageRepository: registry.example.com/siderolabs/kubelet
talos:
  installerRepository: registry.example.com/talos/installer
  registryMirrors:
    "*":
      endpoints: [https://registry.example.com]
      skipFallback: true
  registryConfig:
    registry.example.com:
      authSecretName: registry-login
  patches:
    - machine:
        kubelet:
          extraConfig: {serializeImagePulls: true}
time:
  servers: [ntp.example.com]
  bootTimeout: 2m
proxy:
  https: http://proxy.example.com:3128
  noProxy: [.example.com]
