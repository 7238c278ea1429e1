//! `watch` with pool files on disk.

use std::io::Write;
use std::os::unix::fs::symlink;

use super::Watcher;
use crate::harness::*;

/// Updates `..data/pool.yaml` in the site's folder as the kubelet updates a ConfigMap's volume.
fn swap_volume(site: &Site, revision: &str, values: &str) {
    std::fs::create_dir(site.folder.join(revision)).unwrap();
    site.write(&format!("{revision}/pool.yaml"), values);
    symlink(revision, site.folder.join("..data_tmp")).unwrap();
    std::fs::rename(site.folder.join("..data_tmp"), site.folder.join("..data")).unwrap();
}

#[test]
fn a_config_maps_symlink_swap_is_seen_and_a_bad_file_changes_nothing() {
    let site = STAND.site();
    let invocation = site.agent("watch", "");
    swap_volume(&site, "..1", "");
    std::fs::remove_file(&invocation.pool_file).unwrap();
    symlink("..data/pool.yaml", &invocation.pool_file).unwrap();
    let mut watcher = Watcher::ready(&site, invocation);

    swap_volume(&site, "..2", CHANGED);
    site.await_config("/dev/sdb");

    swap_volume(&site, "..3", "installDisk: sdc");
    watcher.process.await_log("kept the last good pool file");
    watcher.await_readiness(503);
    site.delete(KIND, TEMPLATE);
    site.await_config("/dev/sdb");

    swap_volume(&site, "..4", "installDisk: /dev/sdc");
    site.await_config("/dev/sdc");
    watcher.await_readiness(200);
}

#[test]
fn after_a_patch_that_does_not_merge_the_last_good_file_stays_in_force() {
    let site = STAND.site();
    let invocation = site.agent("watch", CHANGED);
    let pool_file = invocation.pool_file.clone();
    let mut watcher = Watcher::ready(&site, invocation);

    let deletes_nothing = "talos: {patches: [{machine: {sysctls: {a.b: {$patch: delete}}}}]}";
    std::fs::write(pool_file, deletes_nothing).unwrap();
    watcher.process.await_log("kept the last good pool file");

    watcher.await_readiness(503);
    site.delete(KIND, TEMPLATE);
    site.await_config("/dev/sdb");
}

/// A pipe that holds `text`, and whose other end is closed.
fn pipe_with(text: &str) -> std::io::PipeReader {
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(text.as_bytes()).unwrap();
    reader
}

#[test]
fn a_pipe_is_read_only_once() {
    let site = STAND.site();
    let mut invocation = site.agent("watch", "").args("-f /dev/stdin");
    invocation.command.stdin(pipe_with(CHANGED));
    let pool_file = invocation.pool_file.clone();
    let watcher = Watcher::ready(&site, invocation);

    // The check that finds this edit looks at every file, and would find the pipe empty.
    std::fs::write(pool_file, "# edited").unwrap();
    eventually("the pass after the edit", || watcher.passes() >= 2);

    assert_eq!(watcher.passes(), 2);
    assert_eq!(site.install_disk(), "/dev/sdb");
}
