//! Values that are written as text, read as Go and Kubernetes read them.

pub mod duration;
pub mod no_proxy;
pub mod quantity;
pub mod spelling;
pub mod syntax;
pub mod words;
