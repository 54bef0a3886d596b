//! Runs the real binary, as a user would.

#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder in which commands run. Their arguments are given as one string, split at spaces.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lagscan"));
        command.current_dir(&self.0).args(args.split_whitespace());
        command
    }

    /// The stdout of a command that must succeed.
    pub fn text(&self, args: &str) -> String {
        let Output { status, stdout, stderr } = self.command(args).output().unwrap();
        assert!(status.success(), "lagscan {args}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// The result of a command with `--json` added.
    pub fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{args} --json"))).unwrap()
    }

    /// Checks that a command exits 2, prints no result, and says `expected`.
    pub fn refuses(&self, args: &str, expected: &str) {
        let Output { status, stdout, stderr } = self.command(args).output().unwrap();
        let message = String::from_utf8_lossy(&stderr);
        assert_eq!(status.code(), Some(2), "lagscan {args}: {message}");
        assert!(stdout.is_empty(), "lagscan {args} printed a result");
        assert!(message.contains(expected), "lagscan {args}: {message}");
    }
}

/// A file of the public data that may lie in `../shared`. A test that asks for one is marked
/// `#[ignore = "needs ../shared"]`, and `.ci/run` runs it.
pub fn shared(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(name);
    assert!(path.exists(), "this test needs ../shared/{name}");
    path
}

/// Seeded fair bits.
pub fn random_bytes(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Xoshiro256PlusPlus::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}
