//! A scratch HOME and project, and a loopback model. The benchmark shares them.

pub mod deadline;
pub mod mcp;
mod process;
pub mod server;
mod signals;
pub mod streams;

pub use process::Process;

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const JEV: &str = env!("CARGO_BIN_EXE_jev");
pub const ROUTER: &str = env!("CARGO_BIN_EXE_jev-router");
pub const WRAP: &str = env!("CARGO_BIN_EXE_cursor-agent-jev");

pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub bin: PathBuf,
}

impl Sandbox {
    /// A project outside git, and a `cursor-agent` that prints `ran`.
    pub fn new() -> Self {
        signals::default_for_children();
        let folder = tempfile::tempdir().unwrap();
        let [home, project, bin] =
            ["home", "project", "bin"].map(|name| folder.path().canonicalize().unwrap().join(name));
        [&home, &project, &bin]
            .iter()
            .for_each(|path| fs::create_dir(path).unwrap());
        let sandbox = Self {
            _folder: folder,
            home,
            project,
            bin,
        };
        sandbox.script("cursor-agent", "echo ran");
        sandbox
    }

    pub fn in_git() -> Self {
        let sandbox = Self::new();
        sandbox.sh("git init -q && echo start > notes.txt && git add . && git commit -qm start");
        sandbox
    }

    /// With no input, and its output captured.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let path = format!(
            "{}:{}:{}",
            self.bin.display(),
            Path::new(JEV).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.project)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
            .env("PATH", path)
            .env("HOME", &self.home)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }

    pub fn jev(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(JEV);
        command.args(arguments);
        command
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", script]);
        command
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.shell(script).ends(0).out
    }

    /// Written by a child, since a file that any of our threads holds open for writing cannot be executed.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.bin.join(name);
        self.shell("cat > \"$0\" && chmod +x \"$0\"")
            .arg(&path)
            .fed(format!("#!/bin/sh\n{body}\n"))
            .exits(0);
        path
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn user_config(&self, config: Value) {
        self.write(
            self.home.join(".config/jev/config.json"),
            config.to_string(),
        );
    }

    pub fn state(&self, name: &str) -> PathBuf {
        self.home.join(".local/state/jev").join(name)
    }

    pub fn receipts(&self) -> Vec<Value> {
        self.jev(&["log", "--json", "-n", "100000"])
            .ends(0)
            .json_lines()
    }

    pub fn holds(&self) -> Vec<Value> {
        self.jev(&["holds", "--json"])
            .ends(0)
            .json()
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn checkpoints(&self) -> Vec<Value> {
        let listed = self.jev(&["checkpoints", "--json"]).ends(0).json();
        listed.as_array().unwrap().clone()
    }

    /// Every byte in the state folder, apart from checkpoints.
    pub fn stored(&self) -> String {
        let files = fs::read_dir(self.state(""))
            .unwrap()
            .filter_map(|entry| fs::read(entry.unwrap().path()).ok());
        String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).into()
    }
}

#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into();
        Self {
            code: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

impl Ended {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.err.contains(words),
            "stderr lacks {words:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn prints(self, words: &str) -> Self {
        assert!(
            self.out.contains(words),
            "stdout lacks {words:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

/// For a [`Sandbox`]'s commands. Tests use these, since `spawn`, `output` and `wait` have no deadline.
pub trait Run {
    fn start(&mut self) -> Process;
    fn fed(&mut self, input: impl Into<Vec<u8>>) -> Ended;

    #[track_caller]
    fn run(&mut self) -> Ended {
        self.start().finish().into()
    }

    #[track_caller]
    fn ends(&mut self, code: i32) -> Ended {
        self.run().exits(code)
    }
}

impl Run for Command {
    #[track_caller]
    fn start(&mut self) -> Process {
        Process::start(self)
    }

    #[track_caller]
    fn fed(&mut self, input: impl Into<Vec<u8>>) -> Ended {
        let mut child = self.stdin(Stdio::piped()).start();
        child.send(&input.into());
        child.finish().into()
    }
}

/// As a field's value in what [`has`] expects: there is no such field.
pub const ABSENT: &str = "<absent>";

/// Every field of `expected` is in `actual`. A null must be there as a null; see [`ABSENT`].
#[track_caller]
pub fn has(actual: &Value, expected: Value) {
    assert!(
        matches(actual, &expected),
        "expected {expected}\nin {actual:#}"
    );
}

fn matches(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(fields)) => {
            fields.iter().all(|(key, expected)| match actual.get(key) {
                Some(actual) => matches(actual, expected),
                None => expected == ABSENT,
            })
        }
        (Value::Array(actual), Value::Array(items)) => {
            actual.len() == items.len()
                && actual
                    .iter()
                    .zip(items)
                    .all(|(actual, item)| matches(actual, item))
        }
        (Value::Number(actual), Value::Number(number)) => {
            (actual.as_f64().unwrap() - number.as_f64().unwrap()).abs() < 1e-6
        }
        _ => actual == expected,
    }
}
