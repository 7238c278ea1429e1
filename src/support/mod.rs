//! What knows nothing of pools.

pub mod certificate;
pub mod failure;
pub mod kinds;
pub mod logging;
pub mod object;
pub mod secrets;
pub mod terminal;
pub mod text_file;
