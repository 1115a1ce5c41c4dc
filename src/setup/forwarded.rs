//! The variables that an agent must be told to pass on to jev. Only their names are ever written.

use crate::config::File;
use indexmap::IndexSet;

/// Where the state and the config are.
const FILES: &[&str] = &[
    "JEV_HOME",
    "JEV_CONFIG",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
];
const HOOKS: &[&str] = &["JEV_MODE", "JEV_BYPASS", "JEV_NOTIFY"];
const SERVER: &[&str] = &[
    "JEV_SESSION",
    "JEV_PROVIDER",
    "JEV_TIMEOUT_MS",
    "JEV_LAYER_PROVIDER",
    "JEV_LAYER_ENABLED",
    "JEV_SUPERVISION",
    "JEV_BROWSER_FAST_PATH",
    "JEV_CONTEXT_FILTER",
    "JEV_REPLAY_CASES",
    "HTTPS_PROXY",
    "NO_PROXY",
];

/// No key is among them: a hook works without a model, and the agent withholds secrets from hooks on purpose.
pub fn to_hooks() -> Vec<&'static str> {
    [FILES, HOOKS, crate::config::LINKS_TO_A_RUN].concat()
}

/// Those of every provider, since the environment may choose another one later.
pub fn to_the_server(file: &File) -> Vec<&str> {
    let mut names: IndexSet<&str> = [FILES, SERVER].concat().into_iter().collect();
    names.extend(crate::judge::all_variables(file));
    names.into_iter().collect()
}
