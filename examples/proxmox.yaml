# Workers outside the management cluster. They dial the apiserver's LoadBalancer address.
cluster: demo
pool: pve
substrate: proxmox
resources: {cpu: 4, memory: 8Gi}
proxmox:
  dnsServers: [192.0.2.53, 192.0.2.54]
installDisk: /dev/sda
