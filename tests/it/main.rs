//! The built binary against a real etcd and kube-apiserver. One test binary, so that they share one stand.

mod apply;
mod bootstrap_pki;
mod bootstrap_tenant;
mod campaign;
mod cert_sans;
mod chart;
mod check;
mod command_line;
mod dry_run;
mod flows;
mod gather;
mod harness;
mod operations;
mod outcomes;
mod patches;
mod pool_errors;
mod pool_forms;
mod prune;
mod render;
mod replace;
mod rollout;
mod secrets;
mod settings;
mod the_stand;
mod wake;
mod watch;
