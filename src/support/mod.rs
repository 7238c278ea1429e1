//! What knows nothing of pools.

pub mod certificate;
pub mod duration;
pub mod failure;
pub mod kinds;
pub mod logging;
pub mod no_proxy;
pub mod object;
pub mod secrets;
pub mod spelling;
pub mod terminal;
pub mod text_file;
pub mod words;
pub mod yaml;
