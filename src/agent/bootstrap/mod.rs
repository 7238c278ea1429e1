//! Opt-in creation of what a worker needs beside its template. With both switches off, nothing here runs.

pub mod issue;

pub mod pki;
pub mod tenant;
pub mod tenant_access;
