//! Reading, waiting for and refusing inputs.

mod network;
mod reading;
mod refusing;
mod secret_keys;
mod waiting;
