//! Flags, output, and all that only reads or that is not the reconcile.

mod check;
pub mod cli;
mod fleet;
mod pool_file;
#[cfg(test)]
mod tests;
mod volumes;
mod watch;
