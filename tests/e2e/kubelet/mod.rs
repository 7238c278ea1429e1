//! The tests that run a real kubelet.
