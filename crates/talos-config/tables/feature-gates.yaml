# Kubernetes's feature gates. scripts/feature-gates.sh writes this from its source.
# Each has its first and last minor among these, and maybe the minor from which it is locked, with that value.
minors: [32, 37]
gates:
  APIListChunking: {minors: [32, 32], locked: [32, true]}
  APIResponseCompression: {minors: [32, 37]}
  APIServerIdentity: {minors: [32, 37]}
  APIServerTracing: {minors: [32, 36], locked: [34, true]}
  APIServerWebhookAuthenticationToken: {minors: [37, 37]}
  APIServingWithRoutine: {minors: [32, 37]}
  AdmissionWebhookMatchConditions: {minors: [32, 32], locked: [32, true]}
  AggregatedDiscoveryEndpoint: {minors: [32, 32], locked: [32, true]}
  AggregatedDiscoveryRemoveBetaType: {minors: [33, 37], locked: [35, true]}
  AllAlpha: {minors: [32, 37]}
  AllBeta: {minors: [32, 37]}
  AllowDNSOnlyNodeCSR: {minors: [32, 37]}
  AllowInsecureKubeletCertificateSigningRequests: {minors: [32, 37]}
  AllowOverwriteTerminationGracePeriodSeconds: {minors: [32, 37], locked: [35, false]}
  AllowParsingUserUIDFromCertAuth: {minors: [33, 37]}
  AllowServiceExternalIPs: {minors: [36, 37]}
  AllowServiceLBStatusOnNonLB: {minors: [32, 34], locked: [32, false]}
  AllowUnsafeMalformedObjectDeletion: {minors: [32, 37]}
  AnonymousAuthConfigurableEndpoints: {minors: [32, 36], locked: [34, true]}
  AnyVolumeDataSource: {minors: [32, 36], locked: [33, true]}
  AppArmor: {minors: [32, 32], locked: [32, true]}
  AppArmorFields: {minors: [32, 32], locked: [32, true]}
  AtomicFIFO: {minors: [36, 37]}
  AtomicWriteVolumeUserFields: {minors: [37, 37]}
  AuthorizeNodeWithSelectors: {minors: [32, 36], locked: [34, true]}
  AuthorizePodWebsocketUpgradeCreatePermission: {minors: [35, 37]}
  AuthorizeWithSelectors: {minors: [32, 36], locked: [34, true]}
  BtreeWatchCache: {minors: [32, 36], locked: [33, true]}
  CBORServingAndStorage: {minors: [32, 37]}
  CPUCFSQuotaPeriod: {minors: [32, 34]}
  CPUManager: {minors: [32, 32], locked: [32, true]}
  CPUManagerPolicyAlphaOptions: {minors: [32, 37]}
  CPUManagerPolicyBetaOptions: {minors: [32, 37]}
  CPUManagerPolicyOptions: {minors: [32, 37], locked: [33, true]}
  CRDObservedGenerationTracking: {minors: [35, 37]}
  CRDValidationRatcheting: {minors: [32, 37], locked: [33, true]}
  CRIListStreaming: {minors: [36, 37]}
  CSIMigrationPortworx: {minors: [32, 35], locked: [33, true]}
  CSIServiceAccountTokenSecrets: {minors: [35, 37], locked: [36, true]}
  CSIVolumeHealth: {minors: [32, 37]}
  ChangeContainerStatusOnKubeletRestart: {minors: [35, 37]}
  ClearingNominatedNodeNameAfterBinding: {minors: [34, 37]}
  ClientsAllowCARotation: {minors: [36, 37]}
  ClientsAllowCBOR: {minors: [32, 37]}
  ClientsAllowTLSCacheGC: {minors: [36, 37]}
  ClientsPreferCBOR: {minors: [32, 37]}
  CloudControllerManagerWatchBasedRoutesReconciliation: {minors: [35, 37]}
  CloudControllerManagerWebhook: {minors: [32, 37]}
  ClusterTrustBundle: {minors: [32, 37]}
  ClusterTrustBundleProjection: {minors: [32, 37]}
  ComponentFlagz: {minors: [32, 37]}
  ComponentSLIs: {minors: [32, 34], locked: [32, true]}
  ComponentStatusz: {minors: [32, 37]}
  CompositePodGroup: {minors: [37, 37]}
  ConcurrentWatchObjectDecode: {minors: [32, 37]}
  ConsistentListFromCache: {minors: [32, 36], locked: [34, true]}
  ConsistentListFromCacheSkipTimeoutFallback: {minors: [37, 37]}
  ConstrainedImpersonation: {minors: [35, 37]}
  ContainerCheckpoint: {minors: [32, 37]}
  ContainerRestartRules: {minors: [34, 37]}
  ContainerStopSignals: {minors: [33, 37]}
  ContextualLogging: {minors: [32, 37]}
  ControllerManagerReleaseLeaderElectionLockOnExit: {minors: [36, 37]}
  CoordinatedLeaderElection: {minors: [32, 37]}
  CronJobsScheduledAnnotation: {minors: [32, 34], locked: [32, true]}
  CrossNamespaceVolumeDataSource: {minors: [32, 37]}
  CustomCPUCFSQuotaPeriod: {minors: [32, 37]}
  CustomResourceFieldSelectors: {minors: [32, 37], locked: [32, true]}
  DRAAdminAccess: {minors: [32, 37], locked: [36, true]}
  DRAConsumableCapacity: {minors: [34, 37]}
  DRADerivedAttributes: {minors: [37, 37]}
  DRADeviceBindingConditions: {minors: [34, 37]}
  DRADeviceCompatibilityGroups: {minors: [37, 37]}
  DRADeviceTaintRules: {minors: [35, 37]}
  DRADeviceTaints: {minors: [33, 37]}
  DRAExtendedResource: {minors: [34, 37], locked: [37, true]}
  DRAFractionalCapacityRange: {minors: [37, 37]}
  DRAListTypeAttributes: {minors: [36, 37]}
  DRANodeAllocatableResources: {minors: [36, 37]}
  DRAOptionalNodeOperations: {minors: [37, 37]}
  DRAPartitionableDevices: {minors: [33, 37]}
  DRAPartitionableDevicesType: {minors: [37, 37]}
  DRAPrioritizedList: {minors: [33, 37], locked: [37, true]}
  DRAResourceClaimDeviceStatus: {minors: [32, 37], locked: [37, true]}
  DRAResourceClaimGranularStatusAuthorization: {minors: [36, 37]}
  DRAResourcePoolStatus: {minors: [36, 37]}
  DRASchedulerFilterTimeout: {minors: [34, 37]}
  DRAWorkloadResourceClaims: {minors: [36, 37]}
  DeclarativeValidation: {minors: [33, 37], locked: [36, true]}
  DeclarativeValidationBeta: {minors: [36, 37]}
  DeclarativeValidationTakeover: {minors: [33, 37], locked: [37, false]}
  DefaultPodSysctls: {minors: [37, 37]}
  DeploymentReplicaSetTerminatingReplicas: {minors: [33, 37]}
  DetectCacheInconsistency: {minors: [34, 37]}
  DevicePluginCDIDevices: {minors: [32, 33], locked: [32, true]}
  DisableAllocatorDualWrite: {minors: [32, 37], locked: [35, true]}
  DisableCPUQuotaWithExclusiveCPUs: {minors: [33, 37], locked: [37, true]}
  DisableCloudProviders: {minors: [32, 32], locked: [32, true]}
  DisableKubeletCloudCredentialProviders: {minors: [32, 32], locked: [32, true]}
  DisableNodeKubeProxyVersion: {minors: [32, 37], locked: [36, true]}
  DynamicResourceAllocation: {minors: [32, 37], locked: [35, true]}
  EfficientWatchResumption: {minors: [32, 32], locked: [32, true]}
  ElasticIndexedJob: {minors: [32, 33], locked: [32, true]}
  EmptyDirVolumeMode: {minors: [37, 37]}
  EnvFiles: {minors: [34, 37]}
  EtcdRangeStream: {minors: [37, 37]}
  EventedPLEG: {minors: [32, 37]}
  EvictionRequestAPI: {minors: [37, 37]}
  ExcludeAdmissionWebhookVirtualResources: {minors: [37, 37]}
  ExecProbeTimeout: {minors: [32, 37], locked: [35, true]}
  ExtendWebSocketsToKubelet: {minors: [36, 37]}
  ExternalServiceAccountTokenSigner: {minors: [32, 37], locked: [36, true]}
  GRPCContainerProbeTLS: {minors: [37, 37]}
  GangScheduling: {minors: [35, 36]}
  GenericWorkload: {minors: [35, 37]}
  GitRepoVolumeDriver: {minors: [33, 37], locked: [36, false]}
  GracefulNodeShutdown: {minors: [32, 37]}
  GracefulNodeShutdownBasedOnPodPriority: {minors: [32, 37]}
  H2CContainerProbe: {minors: [37, 37]}
  HPAConfigurableTolerance: {minors: [33, 37], locked: [37, true]}
  HPAGeneration: {minors: [37, 37]}
  HPAOptimizedSelectorStore: {minors: [37, 37]}
  HPAScaleToZero: {minors: [32, 37]}
  HonorPVReclaimPolicy: {minors: [32, 35], locked: [33, true]}
  HostnameOverride: {minors: [34, 37], locked: [37, true]}
  HugepageAwareEviction: {minors: [37, 37]}
  ImageMaximumGCAge: {minors: [32, 37], locked: [35, true]}
  ImageVolume: {minors: [32, 37], locked: [36, true]}
  ImageVolumeWithDigest: {minors: [36, 37]}
  InOrderInformers: {minors: [33, 37]}
  InOrderInformersBatchProcess: {minors: [35, 37]}
  InPlacePodLevelResourcesVerticalScaling: {minors: [35, 37]}
  InPlacePodVerticalScaling: {minors: [32, 37], locked: [35, true]}
  InPlacePodVerticalScalingAllocatedStatus: {minors: [32, 35]}
  InPlacePodVerticalScalingExclusiveCPUs: {minors: [32, 37]}
  InPlacePodVerticalScalingExclusiveMemory: {minors: [34, 37]}
  InPlacePodVerticalScalingInitContainers: {minors: [36, 37], locked: [37, true]}
  InPlacePodVerticalScalingMemoryBackedVolumes: {minors: [37, 37]}
  InPlacePodVerticalScalingSchedulerPreemption: {minors: [37, 37]}
  InTreePluginPortworxUnregister: {minors: [32, 35]}
  InformerResourceVersion: {minors: [32, 37]}
  InterPodAffinityHostnameFastPath: {minors: [37, 37]}
  JobBackoffLimitPerIndex: {minors: [32, 36], locked: [33, true]}
  JobManagedBy: {minors: [32, 37], locked: [35, true]}
  JobPodFailurePolicy: {minors: [32, 32], locked: [32, true]}
  JobPodReplacementPolicy: {minors: [32, 36], locked: [34, true]}
  JobSuccessPolicy: {minors: [32, 36], locked: [33, true]}
  KMSv1: {minors: [32, 37]}
  KubeProxyDrainingTerminatingNodes: {minors: [32, 32], locked: [32, true]}
  KubeProxyIPVS: {minors: [37, 37]}
  KubeProxyNFTablesLocalhostNodePorts: {minors: [37, 37]}
  KubeletAllocatedPodsEndpoint: {minors: [37, 37]}
  KubeletCgroupDriverFromCRI: {minors: [32, 37], locked: [34, true]}
  KubeletCrashLoopBackOffMax: {minors: [32, 37]}
  KubeletEnsureSecretPulledImages: {minors: [33, 37]}
  KubeletFineGrainedAuthz: {minors: [32, 37], locked: [36, true]}
  KubeletInUserNamespace: {minors: [32, 37]}
  KubeletPSI: {minors: [33, 37], locked: [36, true]}
  KubeletPodResourcesDynamicResources: {minors: [32, 37], locked: [36, true]}
  KubeletPodResourcesGet: {minors: [32, 37], locked: [36, true]}
  KubeletPodResourcesListUseActivePods: {minors: [34, 37]}
  KubeletRegistrationGetOnExistsOnly: {minors: [32, 37]}
  KubeletSeparateDiskGC: {minors: [32, 37]}
  KubeletServiceAccountTokenForCredentialProviders: {minors: [33, 37]}
  KubeletTracing: {minors: [32, 37], locked: [34, true]}
  LegacySidecarContainers: {minors: [33, 33]}
  ListFromCacheSnapshot: {minors: [33, 37]}
  LoadBalancerIPMode: {minors: [32, 34], locked: [32, true]}
  LocalStorageCapacityIsolationFSQuotaMonitoring: {minors: [32, 37]}
  LogarithmicScaleDown: {minors: [32, 36], locked: [32, true]}
  LoggingAlphaOptions: {minors: [32, 37]}
  LoggingBetaOptions: {minors: [32, 37]}
  ManifestBasedAdmissionControlConfig: {minors: [36, 37]}
  MatchLabelKeysInPodAffinity: {minors: [32, 37], locked: [33, true]}
  MatchLabelKeysInPodTopologySpread: {minors: [32, 37]}
  MatchLabelKeysInPodTopologySpreadSelectorMerge: {minors: [34, 37]}
  MaxUnavailableStatefulSet: {minors: [32, 37]}
  MemoryManager: {minors: [32, 35], locked: [32, true]}
  MemoryQoS: {minors: [32, 37]}
  MultiCIDRServiceAllocator: {minors: [32, 37], locked: [34, true]}
  MutableCSINodeAllocatableCount: {minors: [33, 37], locked: [36, true]}
  MutablePVNodeAffinity: {minors: [35, 37]}
  MutablePodResourcesForSuspendedJobs: {minors: [35, 37]}
  MutableSchedulingDirectivesForSuspendedJobs: {minors: [35, 37]}
  MutatingAdmissionPolicy: {minors: [32, 37]}
  MyFeature: {minors: [32, 37]}
  NFTablesNetlink: {minors: [37, 37]}
  NFTablesProxyMode: {minors: [32, 37], locked: [33, true]}
  NativeHistograms: {minors: [36, 37]}
  NodeControllerLeaseCircuitBreaker: {minors: [37, 37]}
  NodeDeclaredFeatures: {minors: [35, 37], locked: [37, true]}
  NodeInclusionPolicyInPodTopologySpread: {minors: [32, 37], locked: [33, true]}
  NodeLifecycleConditions: {minors: [37, 37]}
  NodeLogQuery: {minors: [32, 37], locked: [36, true]}
  NodeSwap: {minors: [32, 37], locked: [34, true]}
  NominatedNodeNameForExpectation: {minors: [34, 37]}
  OpenAPIEnums: {minors: [32, 37]}
  OpportunisticBatching: {minors: [35, 37]}
  OrderedNamespaceDeletion: {minors: [32, 36], locked: [34, true]}
  PDBUnhealthyPodEvictionPolicy: {minors: [32, 32], locked: [32, true]}
  PLEGOnDemandRelist: {minors: [36, 37], locked: [37, true]}
  PersistentVolumeClaimUnusedSinceTime: {minors: [36, 37]}
  PersistentVolumeLastPhaseTransitionTime: {minors: [32, 32], locked: [32, true]}
  PodAndContainerStatsFromCRI: {minors: [32, 37]}
  PodCertificateRequest: {minors: [34, 37]}
  PodDeletionCost: {minors: [32, 37]}
  PodDisruptionConditions: {minors: [32, 33], locked: [32, true]}
  PodGroupPreemptionPolicy: {minors: [37, 37]}
  PodIndexLabel: {minors: [32, 34], locked: [32, true]}
  PodLevelResourceManagers: {minors: [36, 37]}
  PodLevelResources: {minors: [32, 37]}
  PodLevelResourcesFixDefaulting: {minors: [37, 37]}
  PodLevelResourcesFixKubeletQOSClass: {minors: [37, 37]}
  PodLifecycleSleepAction: {minors: [32, 36], locked: [34, true]}
  PodLifecycleSleepActionAllowZero: {minors: [32, 36], locked: [34, true]}
  PodLogsQuerySplitStreams: {minors: [32, 37]}
  PodObservedGenerationTracking: {minors: [33, 37], locked: [35, true]}
  PodReadyToStartContainersCondition: {minors: [32, 37], locked: [37, true]}
  PodSchedulingReadiness: {minors: [32, 37], locked: [32, true]}
  PodTopologyLabelsAdmission: {minors: [33, 37]}
  PodsAPI: {minors: [36, 37]}
  PortForwardWebsockets: {minors: [32, 37]}
  PreferSameTrafficDistribution: {minors: [33, 37], locked: [35, true]}
  PreventStaticPodAPIReferences: {minors: [34, 36]}
  ProbeHostPodSecurityStandards: {minors: [34, 34], locked: [34, true]}
  ProcMountType: {minors: [32, 37], locked: [36, true]}
  QOSReserved: {minors: [32, 37]}
  RecoverVolumeExpansionFailure: {minors: [32, 37], locked: [34, true]}
  RecursiveReadOnlyMounts: {minors: [32, 37], locked: [33, true]}
  ReduceDefaultCrashLoopBackOffDecay: {minors: [33, 37]}
  RelaxedDNSSearchValidation: {minors: [32, 36], locked: [34, true]}
  RelaxedEnvironmentVariableValidation: {minors: [32, 37], locked: [34, true]}
  RelaxedServiceNameValidation: {minors: [34, 37], locked: [37, true]}
  ReloadKubeletClientCAFile: {minors: [36, 37]}
  ReloadKubeletServerCertificateFile: {minors: [32, 37]}
  RemainingItemCount: {minors: [32, 32], locked: [32, true]}
  RemoteRequestHeaderUID: {minors: [32, 37]}
  ResilientWatchCacheInitialization: {minors: [32, 36], locked: [34, true]}
  ResourceHealthStatus: {minors: [32, 37]}
  ResourceHealthStatusMessage: {minors: [36, 37]}
  RestartAllContainersOnContainerExits: {minors: [35, 37]}
  RetryGenerateName: {minors: [32, 36], locked: [32, true]}
  RotateKubeletServerCertificate: {minors: [32, 37]}
  RuntimeClassInImageCriAPI: {minors: [32, 34]}
  RuntimeClassInImageCriApi: {minors: [32, 37]}
  SELinuxChangePolicy: {minors: [32, 37], locked: [36, true]}
  SELinuxMount: {minors: [32, 37]}
  SELinuxMountReadWriteOncePod: {minors: [32, 37], locked: [36, true]}
  SchedulerAsyncAPICalls: {minors: [34, 37]}
  SchedulerAsyncPreemption: {minors: [32, 37]}
  SchedulerPopFromBackoffQ: {minors: [33, 37]}
  SchedulerPreQueueingHints: {minors: [37, 37]}
  SchedulerQueueingHints: {minors: [32, 36], locked: [34, true]}
  SeparateCacheWatchRPC: {minors: [32, 37], locked: [36, false]}
  SeparateTaintEvictionController: {minors: [32, 37], locked: [34, true]}
  ServiceAccountNodeAudienceRestriction: {minors: [32, 37]}
  ServiceAccountTokenJTI: {minors: [32, 37], locked: [32, true]}
  ServiceAccountTokenNodeBinding: {minors: [32, 37], locked: [33, true]}
  ServiceAccountTokenNodeBindingValidation: {minors: [32, 37], locked: [32, true]}
  ServiceAccountTokenPodNodeInfo: {minors: [32, 37], locked: [32, true]}
  ServiceCIDRStatusFieldWiping: {minors: [36, 37]}
  ServiceTrafficDistribution: {minors: [32, 35], locked: [33, true]}
  ShardedListAndWatch: {minors: [36, 37]}
  SidecarContainers: {minors: [32, 36], locked: [33, true]}
  SizeBasedListCostEstimate: {minors: [34, 37]}
  SizeMemoryBackedVolumes: {minors: [32, 34], locked: [32, true]}
  StaleControllerConsistencyDaemonSet: {minors: [36, 37]}
  StaleControllerConsistencyHPA: {minors: [37, 37]}
  StaleControllerConsistencyJob: {minors: [36, 37]}
  StaleControllerConsistencyReplicaSet: {minors: [36, 37]}
  StaleControllerConsistencyStatefulSet: {minors: [36, 37]}
  StatefulSetAutoDeletePVC: {minors: [32, 34], locked: [32, true]}
  StatefulSetRecreateStrategy: {minors: [37, 37]}
  StatefulSetSemanticRevisionComparison: {minors: [34, 37]}
  StatefulSetStartOrdinal: {minors: [32, 33], locked: [32, true]}
  StorageCapacityScoring: {minors: [33, 37]}
  StorageNamespaceIndex: {minors: [32, 37]}
  StorageVersionAPI: {minors: [32, 37]}
  StorageVersionHash: {minors: [32, 37]}
  StorageVersionMigrator: {minors: [32, 37]}
  StreamingCollectionEncodingToJSON: {minors: [33, 36], locked: [34, true]}
  StreamingCollectionEncodingToProtobuf: {minors: [33, 36], locked: [34, true]}
  StrictCostEnforcementForVAP: {minors: [32, 34], locked: [32, true]}
  StrictCostEnforcementForWebhooks: {minors: [32, 34], locked: [32, true]}
  StrictIPCIDRValidation: {minors: [33, 37]}
  StructuredAuthenticationConfiguration: {minors: [32, 36], locked: [34, true]}
  StructuredAuthenticationConfigurationEgressSelector: {minors: [34, 37]}
  StructuredAuthenticationConfigurationJWKSMetrics: {minors: [35, 37]}
  StructuredAuthorizationConfiguration: {minors: [32, 35], locked: [32, true]}
  SupplementalGroupsPolicy: {minors: [32, 37], locked: [35, true]}
  SystemdWatchdog: {minors: [32, 37], locked: [35, true]}
  TaintTolerationComparisonOperators: {minors: [35, 37]}
  TokenRequestServiceAccountUIDValidation: {minors: [34, 37]}
  TopologyAwareHints: {minors: [32, 35], locked: [33, true]}
  TopologyAwareWorkloadScheduling: {minors: [36, 37]}
  TopologyManagerPolicyAlphaOptions: {minors: [32, 37]}
  TopologyManagerPolicyBetaOptions: {minors: [32, 37]}
  TopologyManagerPolicyOptions: {minors: [32, 37], locked: [36, true]}
  TranslateStreamCloseWebsocketRequests: {minors: [32, 37]}
  UnauthenticatedHTTP2DOSMitigation: {minors: [32, 37]}
  UnknownVersionInteroperabilityProxy: {minors: [32, 37]}
  UnlockWhileProcessingFIFO: {minors: [36, 37]}
  UserNamespacesHostNetworkSupport: {minors: [35, 37]}
  UserNamespacesPodSecurityStandards: {minors: [32, 34]}
  UserNamespacesSupport: {minors: [32, 37], locked: [36, true]}
  VolumeAttributesClass: {minors: [32, 37], locked: [36, true]}
  VolumeBindMountOptions: {minors: [37, 37]}
  VolumeCapacityPriority: {minors: [32, 32]}
  VolumeLimitScaling: {minors: [35, 37]}
  WatchBookmark: {minors: [32, 32], locked: [32, true]}
  WatchCacheInitializationPostStartHook: {minors: [32, 37], locked: [37, true]}
  WatchFromStorageWithoutResourceVersion: {minors: [32, 35], locked: [33, false]}
  WatchList: {minors: [32, 37]}
  WatchListClient: {minors: [32, 37]}
  WatchListCompression: {minors: [37, 37]}
  WebhookRoundTripLoadBalancing: {minors: [37, 37]}
  WinDSR: {minors: [32, 37], locked: [34, true]}
  WinOverlay: {minors: [32, 37], locked: [34, true]}
  WindowsCPUAndMemoryAffinity: {minors: [32, 37]}
  WindowsGracefulNodeShutdown: {minors: [32, 37]}
  WindowsHostNetwork: {minors: [32, 37]}
  WorkloadAwarePreemption: {minors: [36, 36]}
  WorkloadWithJob: {minors: [36, 37]}
