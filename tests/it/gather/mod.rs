//! Reading, waiting for and refusing inputs.

mod reading;
mod refusing;
mod waiting;
