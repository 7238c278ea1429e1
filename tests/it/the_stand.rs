//! The stand's own promises: how it gets its programs, and that it leaves nothing behind.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Command;

use stand::download::{Release, sha256};
use stand::programs::Program;

use crate::harness::*;

/// Serves a folder over HTTP on loopback, in place of the makers' servers.
fn serve(folder: &Path) -> String {
    let (listener, folder) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), folder.to_owned());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let file = std::fs::read(folder.join(&head[0].split(' ').nth(1).unwrap()[1..]));
            write!(
                stream,
                "HTTP/1.0 {}\r\n\r\n",
                if file.is_ok() { "200 OK" } else { "404 Not Found" }
            )
            .unwrap();
            stream.write_all(&file.unwrap_or_default()).unwrap();
        }
    });
    url
}

#[test]
fn without_conda_each_program_is_downloaded_checked_and_cached() {
    for name in ["etcd", "kube-apiserver", "kubectl", "talosctl", "helm"] {
        let (site, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (url, mut program) = (serve(site.path()), Program::named(name));
        let [file, sums] = [&program.release.url, &program.release.checksums_url]
            .map(|url| url.rsplit('/').next().unwrap().to_owned());
        let script = site.path().join(program.release.member.as_ref().unwrap_or(&file));
        std::fs::create_dir_all(script.parent().unwrap()).unwrap();
        std::fs::write(&script, "#!/bin/sh\necho downloaded\n").unwrap();
        if let Some(member) = &program.release.member {
            run(Command::new("tar").args(["-czf", &file, member]).current_dir(&site)).exits(0);
        }
        program.release = Release {
            url: format!("{url}/{file}"),
            checksums_url: format!("{url}/{sums}"),
            ..program.release
        };
        let obtain = || program.obtain(None, cache.path(), &["no-such-conda"]);
        let publish = |digest: String| {
            let text = if sums.ends_with(".sha256") {
                digest
            } else {
                format!("{}  other\n{digest}  {file}\n", sha256(b"other"))
            };
            std::fs::write(site.path().join(&sums), text).unwrap();
        };

        assert!(obtain().unwrap_err().contains("404"));
        publish(sha256(b"tampered"));
        assert!(obtain().unwrap_err().contains("does not match the checksum"));
        publish(sha256(&std::fs::read(site.path().join(&file)).unwrap()));
        let path = obtain().unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "#!/bin/sh\necho downloaded\n");
        std::fs::remove_file(site.path().join(&file)).unwrap();
        assert_eq!(obtain().unwrap(), path);
    }
}

#[test]
fn kubebuilder_assets_come_first() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("etcd"), "").unwrap();
    assert_eq!(
        Program::named("etcd")
            .obtain(Some(folder.path()), &folder.path().join("cache"), &[])
            .unwrap(),
        folder.path().join("etcd")
    );
}

#[test]
fn a_stand_leaves_no_process_and_no_folder_even_after_sigkill() {
    const NAME: &str = "the_stand::a_stand_leaves_no_process_and_no_folder_even_after_sigkill";
    if std::env::var_os("STAND_VICTIM").is_some() {
        let server = stand::Server::start(&[]);
        eprintln!("up in {}", server.folder.display());
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let mut victim = Command::new(std::env::current_exe().unwrap());
    let mut victim = Running::start(
        victim
            .args([NAME, "--exact", "--nocapture"])
            .env("STAND_VICTIM", "1")
            .stdin(std::process::Stdio::piped()),
    );
    victim.await_log("up in ");
    let folder = until("the whole line", || {
        Some(victim.log().split_once("up in ")?.1.split_once('\n')?.0.to_owned())
    });
    let users = || {
        let command_lines = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
        command_lines
            .filter(|line| String::from_utf8_lossy(line).contains(&folder))
            .count()
    };
    assert!(users() >= 2);
    signal(victim.pid(), "KILL");
    eventually("the servers and their folder to go", || {
        users() == 0 && !Path::new(&folder).exists()
    });
}
