//! A process that outlives a killed jev, to end the verify command and have the agent's files put back.

use crate::system::child::shell;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

/// Every jev command finishes the reruns of dead processes first. This one does nothing else.
pub const COMMAND: &str = "finish-reruns";

/// It reads the command's process group, then `-` for none, then `done`. Our death closes its input before that.
const SCRIPT: &str = r#"
trap '' HUP INT TERM
group=-
while read -r word; do
  [ "$word" = done ] && exit
  group=$word
done
[ "$group" = - ] || kill -s KILL -- "-$group" 2>/dev/null
exec "$0" "$1"
"#;

pub struct Guardian(Child);

impl Guardian {
    pub fn start() -> io::Result<Self> {
        let mut command = shell(SCRIPT);
        command
            .arg(std::env::current_exe()?)
            .arg(COMMAND)
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        // A session of its own, so that a signal to our process group spares it.
        // SAFETY: setsid is a plain system call.
        unsafe { command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
        command.spawn().map(Self)
    }

    pub fn watch(&mut self, group: u32) {
        self.say(&group.to_string());
    }

    /// Its number may be another's by the time that we are killed.
    pub fn forget_the_command(&mut self) {
        self.say("-");
    }

    fn say(&mut self, word: &str) {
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
