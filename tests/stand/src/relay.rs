//! A loopback TCP relay whose connections can go silent, as behind a NAT or a load balancer that has forgotten them.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::pki::{self, Identity};
use crate::serve::RUNTIME;

const LOOPBACK: &str = "127.0.0.1";

/// What a relay is to its clients. Whatever they ask a proxy for, they reach the relay's one upstream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Front {
    /// Passes the bytes on, so that the two ends agree on HTTP/2.
    Http2,
    /// The same, with this long for each round trip.
    Distant(Duration),
    /// Ends TLS itself, and offers only HTTP/1.
    Http1,
    /// A proxy that takes `CONNECT`.
    HttpProxy,
    /// The same, behind TLS.
    HttpsProxy,
    /// A SOCKS5 proxy, without a login.
    SocksProxy,
}

/// A running relay, which stops when it is dropped.
pub struct Relay {
    /// For a kubeconfig's `server`, or its `proxy-url`.
    pub url: String,
    shared: Arc<Shared>,
    task: AbortHandle,
}

struct Shared {
    front: Front,
    upstream: String,
    ca: Identity,
    silence: watch::Sender<()>,
    accepted: Mutex<usize>,
    connect_requests: Mutex<Vec<String>>,
}

impl Relay {
    /// Starts a relay to the HTTPS server at `upstream_url`, whose certificate `ca` has signed.
    pub fn start(front: Front, upstream_url: &str, ca: &Identity) -> Self {
        let shared = Arc::new(Shared {
            front,
            upstream: upstream_url.trim_start_matches("https://").to_owned(),
            ca: ca.clone(),
            silence: watch::Sender::new(()),
            accepted: Mutex::default(),
            connect_requests: Mutex::default(),
        });
        let scheme = match front {
            Front::Http2 | Front::Distant(_) | Front::Http1 | Front::HttpsProxy => "https",
            Front::HttpProxy => "http",
            Front::SocksProxy => "socks5",
        };
        let socket = RUNTIME.block_on(TcpListener::bind((LOOPBACK, 0))).unwrap();
        Self {
            url: format!("{scheme}://{}", socket.local_addr().unwrap()),
            task: RUNTIME.spawn(accept_all(socket, Arc::clone(&shared))).abort_handle(),
            shared,
        }
    }

    /// Every connection so far stays open, but passes nothing on any more. New ones work.
    pub fn go_silent(&self) {
        self.shared.silence.send_replace(());
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        *self.shared.accepted.lock().unwrap()
    }

    /// The head of each `CONNECT` so far.
    pub fn connect_requests(&self) -> Vec<String> {
        self.shared.connect_requests.lock().unwrap().clone()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

async fn accept_all(socket: TcpListener, shared: Arc<Shared>) {
    // The set aborts its connections when this task is aborted.
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = socket.accept().await {
        *shared.accepted.lock().unwrap() += 1;
        connections.spawn(relay(client, Arc::clone(&shared)));
    }
}

async fn relay(client: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    let mut silence = shared.silence.subscribe();
    let server = TcpStream::connect(&shared.upstream).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let mut client: Box<dyn Stream> = Box::new(client);
    let mut server: Box<dyn Stream> = Box::new(server);

    // Neither of these TLS configs names a protocol, which leaves HTTP/1.
    if matches!(shared.front, Front::Http1 | Front::HttpsProxy) {
        let acceptor = TlsAcceptor::from(Arc::new(shared.ca.issue(&[LOOPBACK]).server_config()));
        client = Box::new(acceptor.accept(client).await?);
    }
    match shared.front {
        Front::Http2 => {}
        Front::Distant(round_trip) => {
            // TCP's own handshake, which loopback has answered at once.
            sleep(round_trip).await;
            let (from_client, to_client) = tokio::io::split(client);
            let (from_server, to_server) = tokio::io::split(server);
            return tokio::select! {
                ended = copy_late(from_client, to_server, round_trip / 2) => ended,
                ended = copy_late(from_server, to_client, round_trip / 2) => ended,
            };
        }
        Front::Http1 => {
            let connector = TlsConnector::from(Arc::new(pki::trusting(&shared.ca.certificate)));
            let name = ServerName::try_from(LOOPBACK).unwrap();
            server = Box::new(connector.connect(name, server).await?);
        }
        Front::HttpProxy | Front::HttpsProxy => {
            let request = answer_connect(&mut client).await?;
            shared.connect_requests.lock().unwrap().push(request);
        }
        Front::SocksProxy => answer_socks(&mut client).await?,
    }

    tokio::select! {
        biased;
        _ = silence.changed() => {}
        _ = copy_bidirectional(&mut client, &mut server) => return Ok(()),
    }
    std::future::pending().await
}

/// Passes each piece on `delay` after it came, without holding up those behind it.
async fn copy_late(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    delay: Duration,
) -> io::Result<()> {
    let (sender, mut under_way) = mpsc::unbounded_channel();
    let receive = async move {
        loop {
            let mut piece = Vec::with_capacity(64 * 1024);
            if from.read_buf(&mut piece).await? == 0 {
                return Ok(());
            }
            let _ = sender.send((Instant::now() + delay, piece));
        }
    };
    let deliver = async {
        while let Some((due, piece)) = under_way.recv().await {
            sleep_until(due).await;
            to.write_all(&piece).await?;
        }
        Ok(())
    };
    tokio::try_join!(receive, deliver).map(drop)
}

async fn answer_connect(client: &mut impl Stream) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(client.read_u8().await?.into());
    }
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    client.flush().await?;
    Ok(head)
}

/// RFC 1928, for a client that asks for an IPv4 address.
async fn answer_socks(client: &mut impl Stream) -> io::Result<()> {
    const NO_LOGIN: [u8; 2] = [5, 0];
    const CONNECTED: [u8; 10] = [5, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    let _version = client.read_u8().await?;
    let mut login_methods = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut login_methods).await?;
    client.write_all(&NO_LOGIN).await?;

    let mut request = [0; 10];
    client.read_exact(&mut request).await?;
    client.write_all(&CONNECTED).await
}
