//! Loading from memory, from disk and from a host's own source.

use std::{
    fs, io,
    path::Path,
    sync::{Arc, Mutex},
};

use moonspark::{Event, Folder, Memory, Runtime, Source, decode_script};

use crate::support::config;

const MARKER: &str = "return fx.emitter { burst = 1 }";

/// A source with only the method that is required.
struct Bare;

impl Source for Bare {
    fn read(&self, _path: &str) -> io::Result<Vec<u8>> {
        Ok(MARKER.into())
    }
}

/// A source with every method, and one file.
#[derive(Default)]
struct Pack {
    changed: Mutex<Vec<String>>,
}

impl Source for Pack {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if path == "Main.lua" { Ok(MARKER.into()) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn changed(&self) -> Vec<String> {
        std::mem::take(&mut self.changed.lock().unwrap())
    }

    fn list(&self, _folder: &str) -> Vec<String> {
        vec!["Main.lua".to_owned()]
    }

    fn describe(&self, path: &str) -> String {
        format!("pack:{path}")
    }
}

#[test]
fn a_source_need_only_read() {
    assert!(Runtime::new(config()).load_from(Arc::new(Bare), "", "any.lua").is_ok());
    assert!(Bare.changed().is_empty());
    assert!(Bare.list("").is_empty());
    assert_eq!(Bare.describe("any.lua"), "any.lua");
}

#[test]
fn a_source_lists_describes_and_reports_its_files() {
    let pack = Arc::new(Pack::default());
    let mut runtime = Runtime::new(config());
    let loaded = runtime.load_from(pack.clone(), "", "main.lua").unwrap();
    assert!(runtime.effect(loaded).unwrap().path().starts_with("pack:"));
    pack.changed.lock().unwrap().push("Main.lua".to_owned());
    runtime.update(0.0);
    assert!(matches!(runtime.take_events()[..], [Event::Reloaded { effect, .. }] if effect == loaded));
}

#[test]
fn files_in_memory_are_reloaded_and_removed() {
    let memory = Arc::new(Memory::new());
    memory.insert("mod/main.lua", "return require 'marker'");
    memory.insert("mod/marker.lua", MARKER.as_bytes().to_vec());
    assert_eq!(memory.list(""), ["mod"]);
    assert_eq!(memory.read("mod/marker.lua").unwrap(), MARKER.as_bytes());

    let mut runtime = Runtime::new(config());
    let effect = runtime.load_from(memory.clone(), "mod", "main.lua").unwrap();
    runtime.reload(effect).unwrap();
    memory.remove("mod/marker.lua");
    runtime.update(0.0);
    assert!(matches!(runtime.take_events()[..], [Event::Reloaded { .. }, Event::Error { instance: None, .. }]));
}

#[test]
fn a_folder_lists_reads_and_describes_its_files() {
    let top = tempfile::tempdir().unwrap();
    fs::create_dir(top.path().join("mod")).unwrap();
    fs::write(top.path().join("mod/main.lua"), MARKER).unwrap();
    let folder = Folder::new(top.path());
    assert_eq!(folder.list(""), ["mod"]);
    assert_eq!(folder.read("mod/main.lua").unwrap(), MARKER.as_bytes());
    assert_eq!(Path::new(&folder.describe("mod")), top.path().join("mod"));
    assert!(Runtime::new(config()).load_from(Arc::new(folder), "mod", "main.lua").is_ok());
}

#[test]
fn a_host_decodes_a_script_as_the_runtime_does() {
    assert_eq!(decode_script(b"\xff\xfe\xe9\0\r\0\n\0"), "é\n");
}
