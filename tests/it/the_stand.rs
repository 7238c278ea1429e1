//! The stand's own promises: how it gets its programs, and that it leaves nothing behind.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};

use stand::download::{Release, sha256};
use stand::programs::Program;

use crate::harness::*;

const FAKE_PROGRAM: &str = "#!/bin/sh\necho downloaded\n";

/// Serves a folder over HTTP on loopback, in place of the makers' servers. Returns its URL.
fn serve(folder: &Path) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let folder = folder.to_owned();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            answer(stream, &folder);
        }
    });
    url
}

fn answer(mut stream: TcpStream, folder: &Path) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    // The first line is `GET /file HTTP/1.1`.
    let path = head[0].split(' ').nth(1).unwrap();
    let (status, body) = match std::fs::read(folder.join(file_name(path))) {
        Ok(bytes) => ("200 OK", bytes),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    write!(stream, "HTTP/1.0 {status}\r\n\r\n").unwrap();
    stream.write_all(&body).unwrap();
}

fn file_name(url: &str) -> &str {
    url.rsplit('/').next().unwrap()
}

/// Puts [`FAKE_PROGRAM`] in `folder`, packed as the makers pack the real one.
fn publish_program(folder: &Path, release: &Release) {
    let file = file_name(&release.url);
    let Some(member) = &release.member else {
        std::fs::write(folder.join(file), FAKE_PROGRAM).unwrap();
        return;
    };
    let unpacked = folder.join(member);
    std::fs::create_dir_all(unpacked.parent().unwrap()).unwrap();
    std::fs::write(unpacked, FAKE_PROGRAM).unwrap();
    run(Command::new("tar").args(["-czf", file, member]).current_dir(folder)).exits(0);
}

/// Puts `digest` in `folder`, bare or in a list, as the makers do.
fn publish_checksum(folder: &Path, release: &Release, digest: &str) {
    let checksums_file = file_name(&release.checksums_url);
    let text = if checksums_file.ends_with(".sha256") {
        digest.to_owned()
    } else {
        format!("{}  other\n{digest}  {}\n", sha256(b"other"), file_name(&release.url))
    };
    std::fs::write(folder.join(checksums_file), text).unwrap();
}

#[test]
fn without_conda_each_program_is_downloaded_checked_and_cached() {
    for name in ["etcd", "kube-apiserver", "kubectl", "talosctl", "helm"] {
        let served = tempfile::tempdir().unwrap();
        let cache = tempfile::tempdir().unwrap();
        let server_url = serve(served.path());
        let mut program = Program::named(name);
        program.release.url = format!("{server_url}/{}", file_name(&program.release.url));
        program.release.checksums_url = format!("{server_url}/{}", file_name(&program.release.checksums_url));
        let release = &program.release;
        let download = served.path().join(file_name(&release.url));
        let obtain = || program.obtain(None, cache.path(), &["no-such-conda"]);

        publish_program(served.path(), release);
        assert!(obtain().unwrap_err().contains("404"), "{name} has no checksum yet");

        publish_checksum(served.path(), release, &sha256(b"tampered"));
        assert!(obtain().unwrap_err().contains("does not match the checksum"), "{name}");

        let digest = sha256(&std::fs::read(&download).unwrap());
        publish_checksum(served.path(), release, &digest);
        let installed = obtain().unwrap();
        assert_eq!(std::fs::read_to_string(&installed).unwrap(), FAKE_PROGRAM, "{name}");

        std::fs::remove_file(&download).unwrap();
        assert_eq!(obtain().unwrap(), installed, "{name} comes from the cache");
    }
}

#[test]
fn kubebuilder_assets_come_first() {
    let assets = tempfile::tempdir().unwrap();
    let given = assets.path().join("etcd");
    std::fs::write(&given, "").unwrap();
    let cache = assets.path().join("cache");
    let obtained = Program::named("etcd").obtain(Some(assets.path()), &cache, &[]);
    assert_eq!(obtained.unwrap(), given);
}

/// How many processes have `text` in their command line.
fn processes_naming(text: &str) -> usize {
    let mut count = 0;
    for process in std::fs::read_dir("/proc").unwrap().flatten() {
        let command_line = std::fs::read(process.path().join("cmdline")).unwrap_or_default();
        if String::from_utf8_lossy(&command_line).contains(text) {
            count += 1;
        }
    }
    count
}

/// Starts a server, says where its folder is, and waits to be killed.
fn be_the_victim() {
    let server = stand::Server::start(&[]);
    eprintln!("up in {}", server.folder.display());
    std::io::stdin().read_line(&mut String::new()).unwrap();
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn a_stand_leaves_no_process_and_no_folder_even_after_sigkill() {
    // The victim is a second process that runs this same test.
    const THIS_TEST: &str = "the_stand::a_stand_leaves_no_process_and_no_folder_even_after_sigkill";
    if std::env::var_os("STAND_VICTIM").is_some() {
        be_the_victim();
        return;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([THIS_TEST, "--exact", "--include-ignored", "--nocapture"]);
    command.env("STAND_VICTIM", "1");
    command.stdin(Stdio::piped());
    let mut victim = Running::start(&mut command);
    victim.await_log("up in ");
    let folder = until("the whole line", || {
        let log = victim.log();
        let (_, rest) = log.split_once("up in ")?;
        let (folder, _) = rest.split_once('\n')?;
        Some(folder.to_owned())
    });
    assert!(processes_naming(&folder) >= 2);

    signal(victim.pid(), "KILL");
    eventually("the servers to go", || processes_naming(&folder) == 0);
    eventually("their folder to go", || !Path::new(&folder).exists());
}
