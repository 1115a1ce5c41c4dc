//! A process that outlives a killed jev, and has another jev finish what that one could not.

use super::child::shell;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};

/// It is called as `jev COMMAND DUTY OWNER MARK SESSIONS`.
pub const COMMAND: &str = "after-a-kill";

/// It reads the children's sessions whenever they change, and at last `done`. Our death closes its input before that.
const SCRIPT: &str = r#"
trap '' HUP INT TERM TTOU
session=-
while read -r word; do
  [ "$word" = done ] && exit
  session=$word
done
[ -z "$1" ] || rm -f -- "$1"
shift
exec "$0" "$@" "$session"
"#;

/// What is left to do once the processes are ended.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Duty {
    /// Record the launch as lost.
    #[default]
    Launch,
    /// Put back the files of a rerun, if it was one.
    Check,
}

impl Duty {
    pub fn word(self) -> &'static str {
        match self {
            Self::Launch => "launch",
            Self::Check => "check",
        }
    }
}

pub(super) struct Guardian(Child);

impl Guardian {
    pub fn start(duty: Duty, mark: &str, scratch_file: Option<&Path>) -> io::Result<Self> {
        let mut command = shell(SCRIPT);
        command
            .arg(std::env::current_exe()?)
            .arg(scratch_file.unwrap_or(Path::new("")))
            .args([COMMAND, duty.word(), &std::process::id().to_string(), mark])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            // A group of its own, so that a signal to ours spares it.
            .process_group(0);
        command.spawn().map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn say(&mut self, word: &str) {
        if let Some(input) = &mut self.0.stdin {
            let _ = input.write_all(format!("{word}\n").as_bytes());
        }
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        self.say("done");
        let _ = self.0.wait();
    }
}
