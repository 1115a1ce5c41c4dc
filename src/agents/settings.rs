//! Where an agent keeps its settings, and in what form. `setup/` edits the files.

use serde_json::{Value, json};

/// What an agent accepts in its JSON files. Anything more would make it ignore the whole file.
#[derive(Clone, Copy)]
pub struct JsonDialect {
    pub comments: bool,
    pub trailing_commas: bool,
}

impl JsonDialect {
    pub const STRICT: Self = Self {
        comments: false,
        trailing_commas: false,
    };
}

/// Where a project's MCP servers are listed.
pub struct McpSettings {
    /// Relative to the project.
    pub file: &'static str,
    pub form: McpForm,
    /// What a person must still do before the server is used.
    pub next_step: Option<&'static str>,
}

/// `section` is the top-level key that holds the servers by name.
pub enum McpForm {
    Json(JsonEntry),
    Toml {
        section: &'static str,
    },
    /// A whole file of our own.
    Yaml {
        section: &'static str,
    },
}

pub struct JsonEntry {
    /// The top-level key that holds the servers by name.
    pub section: &'static str,
    /// The fields that start `COMMAND mcp`, given the command.
    pub fields: fn(&str) -> Value,
    /// The entry's key for environment variables.
    pub environment_key: &'static str,
    pub environment: Environment,
}

impl JsonEntry {
    /// The form that most clients share.
    pub const COMMON: Self = Self {
        section: "mcpServers",
        fields: |command| json!({ "type": "stdio", "command": command, "args": ["mcp"] }),
        environment_key: "env",
        environment: Environment::Inherited,
    };
}

/// Where hooks are installed, and how they are written there.
pub struct HookSettings {
    /// Relative to the project.
    pub project_file: &'static str,
    pub user_file: UserFile,
    pub layout: Layout,
    pub subscriptions: &'static [Subscription],
    /// The agent takes a failed command for a denial, so ours must succeed even if jev is gone.
    pub must_exit_zero: bool,
    /// What a person must still do before the hooks fire.
    pub trust_step: Option<&'static str>,
    pub environment: Environment,
    /// When the verify command does not run, and what to do then.
    pub verify_gap: Option<&'static str>,
}

/// Which of the agent's variables reach a hook or a server that it starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Environment {
    Inherited,
    /// Some are withheld unless the entry lists them, as `"NAME": "${NAME:-}"`.
    ListedByName,
}

pub struct UserFile {
    /// The variable that names the user's folder.
    pub variable: Option<&'static str>,
    /// That folder under HOME, if the variable is not set.
    pub default_folder: &'static str,
    /// Relative to that folder.
    pub file: &'static str,
}

/// How an agent's settings file lists hooks.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// `{"hooks": {EVENT: [{"hooks": [{"type": "command", ...}]}]}}`.
    Grouped(TimeUnit),
    /// `{"version": 1, "hooks": {EVENT: [{"command": ...}]}}`, with timeouts in seconds.
    Flat,
    /// A file of our own. `mark` is a phrase of `source` that tells it from someone else's file.
    Plugin {
        source: &'static str,
        mark: &'static str,
    },
}

/// The unit of a hook's timeout.
#[derive(Clone, Copy, PartialEq)]
pub enum TimeUnit {
    Seconds,
    Milliseconds,
}

/// An event that our hook is installed for.
pub struct Subscription {
    pub event: &'static str,
    pub timeout: Timeout,
}

/// How long the agent is told to wait for the hook. A plugin keeps its own time.
#[derive(Clone, Copy)]
pub enum Timeout {
    Usual,
    /// The verify command runs in this event.
    OutlastsVerify,
    Seconds(u64),
}

impl Subscription {
    pub const fn to(event: &'static str) -> Self {
        Self {
            event,
            timeout: Timeout::Usual,
        }
    }

    pub const fn waiting(self, timeout: Timeout) -> Self {
        Self { timeout, ..self }
    }
}
