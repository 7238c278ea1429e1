//! The kinds, names and settings that many tests share.

/// The kind that the agent writes.
pub const KIND: &str = "TalosConfigTemplate";
/// The kind that owns the template and holds the certSANs.
pub const CONTROL_PLANE: &str = "KamajiControlPlane";
/// The Secret with the Talos CA.
pub const TALOS_CA: &str = "kubernetes-demo-talos-ca";
/// The Secret with the tenant's Kubernetes CA.
pub const KUBERNETES_CA: &str = "kubernetes-demo-ca";
/// The Secret with the tokens.
pub const TALOS_SECRETS: &str = "kubernetes-demo-talos-secrets";
/// The Secret with trustd's serving certificate.
pub const TRUSTD: &str = "kubernetes-demo-talos-tls-cert";
/// The Secret with the kubeconfig of the tenant's admin.
pub const ADMIN_KUBECONFIG: &str = "kubernetes-demo-admin-kubeconfig";
/// Any pool setting that changes the config.
pub const CHANGED: &str = "installDisk: /dev/sdb";
/// Has the agent write the certSANs, which by default it seldom needs to.
pub const ALL_SANS: &str = "certSANs: always";

/// A made-up credential, which the output of every run is searched for.
pub const PASSWORD: &str = "registry-password-0f-the-stand";
