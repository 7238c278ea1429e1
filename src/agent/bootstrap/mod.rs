//! Opt-in creation of what a worker needs beside its template. With both switches off, nothing here runs.

mod issue;
pub mod pki;
pub mod tenant;
pub mod tenant_access;

/// Has the agent's name on each object that is made here.
const MANAGED_BY_LABEL: &str = "app.kubernetes.io/managed-by";
