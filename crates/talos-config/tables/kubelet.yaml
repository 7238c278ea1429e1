# The kubelet's flags and config fields. Pools are checked against them, and nothing here reaches the render.

# The oldest and newest Kubernetes minor whose flags are all listed. Elsewhere an unknown flag is only a warning.
kubeletMinors: [31, 37]

# By the type of their value, from `kubelet --help`. A test holds this to a real one.
flags:
  switch: [anonymous-auth, authentication-token-webhook, cgroups-per-qos, contention-profiling, cpu-cfs-quota,
    enable-controller-attach-detach, enable-debugging-handlers, enable-load-reader, enable-server,
    exit-on-lock-contention, experimental-allocatable-ignore-eviction, fail-cgroupv1, fail-swap-on, help,
    kernel-memcg-notification, local-storage-capacity-isolation, log-cadvisor-usage, log-json-split-stream,
    log-text-split-stream, make-iptables-util-chains, protect-kernel-defaults, register-node, register-schedulable,
    rotate-certificates, rotate-server-certificates, runonce, seccomp-default, serialize-image-pulls,
    storage-driver-secure]
  int32: [container-log-max-files, event-burst, event-qps, eviction-max-pod-grace-period, healthz-port,
    image-gc-high-threshold, image-gc-low-threshold, kube-api-burst, kube-api-qps, max-pods,
    maximum-dead-containers, maximum-dead-containers-per-container, node-status-max-images, oom-score-adj,
    pods-per-core, port, read-only-port, registry-burst, registry-qps]
  int64: [application-metrics-count-limit, max-open-files, pod-max-pids]
  level: [v]
  duration: [authentication-token-webhook-cache-ttl, authorization-webhook-cache-authorized-ttl,
    authorization-webhook-cache-unauthorized-ttl, cpu-cfs-quota-period, cpu-manager-reconcile-period,
    eviction-pressure-transition-period, file-check-frequency, global-housekeeping-interval, housekeeping-interval,
    http-check-frequency, log-flush-frequency, minimum-container-ttl-duration, minimum-image-ttl-duration,
    node-status-update-frequency, runtime-request-timeout, storage-driver-buffer-duration,
    streaming-connection-idle-timeout, sync-frequency, volume-stats-agg-period]
  address: [address, healthz-bind-address]
  pairs: [eviction-minimum-reclaim, eviction-soft-grace-period, kube-reserved, qos-reserved, system-reserved,
    topology-manager-policy-options]
  switches: [feature-gates]
  thresholds: [eviction-hard, eviction-soft]
  unchecked: [allowed-unsafe-sysctls, authorization-mode, boot-id-file, bootstrap-kubeconfig, cert-dir,
    cgroup-driver, cgroup-root, client-ca-file, cloud-config, cloud-provider, cluster-dns, cluster-domain, config,
    config-dir, container-hints, container-log-max-size, container-runtime-endpoint, containerd,
    containerd-namespace, cpu-manager-policy, cpu-manager-policy-options, enforce-node-allocatable,
    event-storage-age-limit, event-storage-event-limit, experimental-mounter-path, hairpin-mode, hostname-override,
    image-credential-provider-bin-dir, image-credential-provider-config, image-service-endpoint,
    kube-api-content-type, kube-reserved-cgroup, kubeconfig, kubelet-cgroups, lock-file, log-json-info-buffer-size,
    log-text-info-buffer-size, logging-format, machine-id-file, manifest-url, manifest-url-header,
    memory-manager-policy, node-ip, node-labels, pod-cidr, pod-infra-container-image, pod-manifest-path,
    provider-id, register-with-taints, reserved-cpus, reserved-memory, resolv-conf, root-dir, runtime-cgroups,
    storage-driver-db, storage-driver-host, storage-driver-password, storage-driver-table, storage-driver-user,
    system-cgroups, system-reserved-cgroup, tls-cert-file, tls-cipher-suites, tls-min-version, tls-private-key-file,
    topology-manager-policy, topology-manager-scope, version, vmodule, volume-plugin-dir]

# Flags from above, each with the first Kubernetes minor that lacks it.
removedIn:
  cloud-config: 34
  register-schedulable: 34
  pod-infra-container-image: 35
  # All of cAdvisor's but housekeeping-interval.
  application-metrics-count-limit: 37
  boot-id-file: 37
  container-hints: 37
  containerd: 37
  containerd-namespace: 37
  enable-load-reader: 37
  event-storage-age-limit: 37
  event-storage-event-limit: 37
  global-housekeeping-interval: 37
  log-cadvisor-usage: 37
  machine-id-file: 37
  storage-driver-buffer-duration: 37
  storage-driver-db: 37
  storage-driver-host: 37
  storage-driver-password: 37
  storage-driver-secure: 37
  storage-driver-table: 37
  storage-driver-user: 37

# What the kubelet can reserve, and what it can evict on.
resources: [cpu, memory, ephemeral-storage, pid]
signals: [memory.available, allocatableMemory.available, pid.available, nodefs.available, nodefs.inodesFree,
  imagefs.available, imagefs.inodesFree, containerfs.available, containerfs.inodesFree]

# A flag replaces the whole of its config field: nothing is merged.
replacedFields:
  eviction-hard: evictionHard
  eviction-minimum-reclaim: evictionMinimumReclaim
  eviction-soft: evictionSoft
  eviction-soft-grace-period: evictionSoftGracePeriod
  kube-reserved: kubeReserved
  system-reserved: systemReserved

# The newest Talos minor whose fields are all listed. After it an unknown field is only a warning.
newestTalosMinor: 14

# Fields from below, each with the first Talos minor that reads it.
fieldsSince:
  defaultPodSysctls: 14

# By the type of their value, from KubeletConfiguration in k8s.io/kubelet v0.37, with which Talos reads `extraConfig`.
fields:
  switch: [cgroupsPerQOS, cpuCFSQuota, enableContentionProfiling, enableControllerAttachDetach,
    enableDebugFlagsHandler, enableDebuggingHandlers, enableProfilingHandler, enableServer, enableSystemLogHandler,
    enableSystemLogQuery, failCgroupV1, failSwapOn, kernelMemcgNotification, localStorageCapacityIsolation,
    makeIPTablesUtilChains, mergeDefaultEvictionSettings, protectKernelDefaults, registerNode, rotateCertificates,
    runOnce, seccompDefault, serializeImagePulls, serverTLSBootstrap, singleProcessOOMKill]
  integer: [containerLogMaxFiles, containerLogMaxWorkers, eventBurst, eventRecordQPS, evictionMaxPodGracePeriod,
    healthzPort, imageGCHighThresholdPercent, imageGCLowThresholdPercent, iptablesDropBit, iptablesMasqueradeBit,
    kubeAPIBurst, kubeAPIQPS, maxOpenFiles, maxParallelImagePulls, maxPods, nodeLeaseDurationSeconds,
    nodeStatusMaxImages, oomScoreAdj, podPidsLimit, podsPerCore, port, readOnlyPort, registryBurst, registryPullQPS]
  number: [memoryThrottlingFactor]
  text: [address, cgroupDriver, cgroupRoot, clusterDomain, configMapAndSecretChangeDetectionStrategy,
    containerLogMaxSize, containerRuntimeEndpoint, contentType, cpuManagerPolicy, hairpinMode, healthzBindAddress,
    imagePullCredentialsVerificationPolicy, imageServiceEndpoint, kubeReservedCgroup, kubeletCgroups,
    memoryManagerPolicy, memoryReservationPolicy, podCIDR, podLogsDir, providerID, reservedSystemCPUs, resolvConf,
    showHiddenMetricsForVersion, staticPodPath, staticPodURL, systemCgroups, systemReservedCgroup, tlsCertFile,
    tlsMinVersion, tlsPrivateKeyFile, topologyManagerPolicy, topologyManagerScope, volumePluginDir]
  duration: [containerLogMonitorInterval, cpuCFSQuotaPeriod, cpuManagerReconcilePeriod,
    evictionPressureTransitionPeriod, fileCheckFrequency, httpCheckFrequency, imageMaximumGCAge, imageMinimumGCAge,
    nodeStatusReportFrequency, nodeStatusUpdateFrequency, runtimeRequestTimeout, shutdownGracePeriod,
    shutdownGracePeriodCriticalPods, streamingConnectionIdleTimeout, syncFrequency, volumeStatsAggPeriod]
  textList: [allowedUnsafeSysctls, clusterDNS, enforceNodeAllocatable, preloadedImagesVerificationAllowlist,
    tlsCipherSuites]
  list: [registerWithTaints, reservedMemory, shutdownGracePeriodByPodPriority, tlsCurvePreferences]
  textMap: [cpuManagerPolicyOptions, defaultPodSysctls, evictionHard, evictionMinimumReclaim, evictionSoft,
    evictionSoftGracePeriod, kubeReserved, qosReserved, systemReserved, topologyManagerPolicyOptions]
  switchMap: [featureGates]
  map: [authentication, authorization, crashLoopBackOff, logging, memorySwap, staticPodURLHeader, tracing,
    userNamespaces]
