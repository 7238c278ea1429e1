//! What a probe dials, on a loopback address that no other test has.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex};

use stand::Server;

use crate::harness::*;

/// An address of its own, since trustd's port is fixed.
pub fn loopback_address() -> Ipv4Addr {
    static NEXT: AtomicU8 = AtomicU8::new(1);
    let [.., high, low] = std::process::id().to_be_bytes();
    Ipv4Addr::new(127, high | 1, low, NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Makes TLS handshakes, and keeps what it is sent afterwards.
pub struct TlsServer {
    identity: Arc<Mutex<Identity>>,
    received: Arc<Mutex<Vec<u8>>>,
}

impl TlsServer {
    /// Listens until the process ends.
    pub fn start(address: Ipv4Addr, port: u16, identity: Identity) -> Self {
        let server = Self {
            identity: Arc::new(Mutex::new(identity)),
            received: Arc::default(),
        };
        let identity = Arc::clone(&server.identity);
        let received = Arc::clone(&server.received);
        serve(address, port, move |stream| {
            let config = identity.lock().unwrap().server_config();
            let connection = rustls::ServerConnection::new(Arc::new(config)).unwrap();
            let mut start = [0; 4096];
            let count = rustls::StreamOwned::new(connection, stream).read(&mut start);
            received.lock().unwrap().extend(&start[..count.unwrap_or(0)]);
        });
        server
    }

    /// As if it had been restarted with another certificate.
    pub fn restart_with(&self, identity: Identity) {
        *self.identity.lock().unwrap() = identity;
    }

    /// Whether anybody has sent it more than a handshake.
    pub fn was_sent_anything(&self) -> bool {
        !self.received.lock().unwrap().is_empty()
    }
}

/// Answers each request with a body that never ends.
pub fn flood(address: Ipv4Addr, port: u16, identity: Identity) {
    serve(address, port, move |stream| {
        let mut config = identity.server_config();
        config.alpn_protocols.clear();
        let connection = rustls::ServerConnection::new(Arc::new(config)).unwrap();
        let mut client = rustls::StreamOwned::new(connection, stream);
        if client.read(&mut [0; 4096]).is_ok() && client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").is_ok() {
            std::io::copy(&mut std::io::repeat(b' '), &mut client).ok();
        }
    });
}

/// Plays the Service that leads to `tenant`.
pub fn forward(address: Ipv4Addr, port: u16, tenant: &Server) {
    let backend = tenant.admin.url.strip_prefix("https://").unwrap().to_owned();
    serve(address, port, move |client| {
        let server = TcpStream::connect(&backend).unwrap();
        let copy = |mut from: &TcpStream, mut to: &TcpStream| {
            std::io::copy(&mut from, &mut to).ok();
            to.shutdown(Shutdown::Both).ok();
        };
        std::thread::scope(|scope| {
            scope.spawn(|| copy(&client, &server));
            copy(&server, &client);
        });
    });
}

fn serve(address: Ipv4Addr, port: u16, handle: impl Fn(TcpStream) + Clone + Send + 'static) {
    let listener = TcpListener::bind((address, port)).unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handle = handle.clone();
            std::thread::spawn(move || handle(stream));
        }
    });
}
