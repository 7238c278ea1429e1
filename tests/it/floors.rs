//! The source has floors, and no import runs upward or in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::harness::*;

/// The lowest first.
const FLOORS: [&str; 7] = ["support", "kube", "pool", "agent", "volumes", "diagnose", "cli"];

fn rust_files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths_in(folder) {
        if path.is_dir() {
            files.extend(rust_files_under(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// The module path of each file on a floor, with its text.
fn modules() -> Vec<(Vec<String>, String)> {
    let src = project("src");
    let mut modules = Vec::new();
    for floor in FLOORS {
        for file in rust_files_under(&src.join(floor)) {
            let relative = file.strip_prefix(&src).unwrap().with_extension("");
            let parts = relative.iter().map(|part| part.to_str().unwrap().to_owned());
            modules.push((parts.filter(|part| part != "mod").collect(), read(&file)));
        }
    }
    modules
}

/// The floor and the room of each path in `text` that starts with `crate::`. A room is a floor's own module.
fn imports_in(text: &str) -> Vec<(&str, &str)> {
    let mut imports = Vec::new();
    for rest in text.split("crate::").skip(1) {
        let mut names = rest.split("::").map(|part| {
            let mut words = part.split(|c: char| !c.is_alphanumeric() && c != '_');
            words.next().unwrap()
        });
        imports.push((names.next().unwrap(), names.next().unwrap_or_default()));
    }
    imports
}

#[test]
fn the_source_holds_only_the_floors() {
    let paths = paths_in(project("src"));
    let mut names: BTreeSet<&str> = paths
        .iter()
        .map(|path| path.file_name().unwrap().to_str().unwrap())
        .collect();
    names.retain(|name| !FLOORS.contains(name));
    assert_eq!(names, BTreeSet::from(["fixtures.rs", "lib.rs", "main.rs"]));
}

#[test]
fn no_import_runs_upward() {
    let height = |floor: &str| FLOORS.iter().position(|known| *known == floor);
    let mut upward = Vec::new();
    for (module, text) in modules() {
        let name = module.join("::");
        if text.contains(&"super::".repeat(module.len())) {
            upward.push(format!(
                "{name} leaves its floor by `super`; start the path with `crate::`"
            ));
        }
        for (floor, room) in imports_in(&text) {
            let is_below = height(floor).is_some_and(|theirs| Some(theirs) <= height(&module[0]));
            if !is_below && floor != "fixtures" {
                upward.push(format!("{name} imports {floor}::{room}"));
            }
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn the_rooms_of_a_floor_import_each_other_in_no_circle() {
    let mut imported_by_room: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (module, text) in modules() {
        let Some(own) = module.get(..2).map(|parts| parts.join("::")) else {
            continue;
        };
        let imported = imports_in(&text)
            .into_iter()
            .map(|(floor, room)| format!("{floor}::{room}"));
        let others: Vec<String> = imported.filter(|room| *room != own).collect();
        imported_by_room.entry(own).or_default().extend(others);
    }

    // Without a circle, some room that is left always imports none of the others.
    while let Some(lowest) = room_that_imports_none(&imported_by_room) {
        imported_by_room.remove(&lowest);
    }
    let left: Vec<&String> = imported_by_room.keys().collect();
    assert!(left.is_empty(), "these are in a circle, or import one: {left:?}");
}

fn room_that_imports_none(rooms: &BTreeMap<String, BTreeSet<String>>) -> Option<String> {
    let imports_none = |imported: &BTreeSet<String>| imported.iter().all(|room| !rooms.contains_key(room));
    let (room, _) = rooms.iter().find(|(_, imported)| imports_none(imported))?;
    Some(room.clone())
}
