//! One bounded browser action, chosen from what the host observed.

use super::decision::{Decision, Fallback};
use super::request::{
    CapabilityPolicy, Object, Offered, Policy, Request, RouteRequest, filled, or_default,
};
use super::{Caller, Layer, browser_goal, state};
use crate::text::{anchors::has_phrase, redact::redact};
use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const URI_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');
/// Targets that are left to the host's own path, whatever a model thinks.
const OFF_THE_FAST_PATH: &[&str] = &[
    "submit",
    "login",
    "log in",
    "sign in",
    "signin",
    "sign up",
    "pay",
    "payment",
    "checkout",
    "check out",
    "purchase",
    "buy",
    "place order",
    "delete",
    "remove",
    "password",
    "secret",
    "textbox",
    "textarea",
    "searchbox",
];

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    goal: String,
    observation: Observation,
    harness: Option<String>,
    start_url: Option<String>,
    /// What the host has done so far
    #[serde(default, deserialize_with = "or_default")]
    progress: Object,
    actor_permissions: Option<Vec<String>>,
    #[serde(default, deserialize_with = "or_default")]
    policy: Policy,
    enabled: Option<bool>,
    provider: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Observation {
    url: Option<String>,
    title: Option<String>,
    visible_text: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    targets: Vec<Target>,
    #[serde(default, deserialize_with = "or_default")]
    tabs: Vec<Tab>,
    /// up and down say which ways the page can scroll
    #[serde(default, deserialize_with = "or_default")]
    scroll: Object,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Target {
    id: String,
    role: Option<String>,
    name: Option<String>,
    href: Option<String>,
    url: Option<String>,
    visible: Option<bool>,
    clickable: Option<bool>,
    /// Strings, or objects with id, value and label
    #[serde(default, deserialize_with = "or_default")]
    options: Vec<Value>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Tab {
    id: String,
    title: Option<String>,
    url: Option<String>,
    active: Option<bool>,
}

#[derive(Clone, Serialize)]
pub(super) struct Action {
    pub id: String,
    pub operation: &'static str,
    pub target_id: Option<String>,
    pub option_id: Option<String>,
    pub consequential: bool,
    #[serde(skip)]
    pub description: String,
    #[serde(skip)]
    is_withheld: bool,
}

impl Action {
    fn new(operation: &'static str, id_parts: &[&str], description: String) -> Self {
        let id = [&["browser", operation], id_parts].concat().join(":");
        let consequential = matches!(operation, "navigate" | "click" | "select");
        Self {
            id,
            operation,
            target_id: None,
            option_id: None,
            consequential,
            description,
            is_withheld: false,
        }
    }
}

fn label(text: Option<&String>) -> String {
    text.map_or(String::new(), |text| state::cut(text, 240).into())
}

/// The address, if it is a web one. It is redacted before it is encoded, which would hide a secret from later looks.
fn web_address(address: &str, page: Option<&str>) -> Option<(String, String)> {
    let base = page.and_then(|page| url::Url::parse(page).ok());
    let resolved = url::Url::options()
        .base_url(base.as_ref())
        .parse(address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let shown = redact(if url::Url::parse(address).is_ok() {
        address
    } else {
        resolved.as_str()
    })
    .into_owned();
    Some((
        utf8_percent_encode(&shown, URI_COMPONENT).to_string(),
        shown,
    ))
}

fn target_actions(target: &Target, page: Option<&str>) -> Vec<Action> {
    let (id, name, role) = (
        crate::text::clip::head(&target.id, 160),
        label(target.name.as_ref()),
        label(target.role.as_ref()).to_lowercase(),
    );
    let mut actions = Vec::new();
    if let Some((encoded, shown)) = target
        .href
        .as_ref()
        .or(target.url.as_ref())
        .and_then(|link| web_address(link, page))
    {
        actions.push(Action::new(
            "navigate",
            &[&encoded, id],
            format!("Follow the link {name} to {shown}"),
        ));
    }
    if target.clickable.unwrap_or(false) || matches!(&*role, "a" | "button" | "link") {
        actions.push(Action::new("click", &[id], format!("Click {role} {name}")));
    }
    for option in target.options.iter().take(32) {
        let field = |keys: &[&str]| {
            option
                .as_str()
                .or_else(|| keys.iter().find_map(|key| option[key].as_str()))
        };
        let Some(option_id) =
            field(&["id", "value", "label"]).map(|id| crate::text::clip::head(id, 160))
        else {
            continue;
        };
        let description = format!(
            "Select {} in {name}",
            state::cut(field(&["label", "value", "id"]).unwrap_or(""), 240)
        );
        actions.push(Action {
            option_id: Some(option_id.into()),
            ..Action::new("select", &[id, option_id], description)
        });
    }
    let is_withheld = has_phrase(
        &format!("{role} {name} {}", id.replace(['_', '-'], " ")),
        OFF_THE_FAST_PATH,
    );
    actions
        .into_iter()
        .map(|action| Action {
            target_id: Some(id.into()),
            is_withheld,
            ..action
        })
        .collect()
}

fn all_actions(
    Arguments {
        observation,
        start_url,
        ..
    }: &Arguments,
) -> Vec<Action> {
    let page = observation.url.as_deref();
    let start = start_url
        .as_deref()
        .filter(|&start| Some(start) != page)
        .and_then(|start| web_address(start, None));
    let mut actions: Vec<Action> = start
        .map(|(encoded, shown)| {
            Action::new(
                "navigate",
                &[&encoded],
                format!("Open the start page {shown}"),
            )
        })
        .into_iter()
        .collect();
    let ways = ["up", "down"]
        .into_iter()
        .filter(|way| observation.scroll.get(*way) == Some(&Value::Bool(true)));
    actions.extend(ways.map(|way| Action::new("scroll", &[way], format!("Scroll {way}"))));
    for tab in observation
        .tabs
        .iter()
        .take(16)
        .filter(|tab| tab.active != Some(true))
    {
        let id = crate::text::clip::head(&tab.id, 160);
        actions.push(Action {
            target_id: Some(id.into()),
            ..Action::new(
                "switch_tab",
                &[id],
                format!("Switch to the tab {}", label(tab.title.as_ref())),
            )
        });
    }
    actions.extend(
        observation
            .targets
            .iter()
            .take(64)
            .filter(|target| target.visible != Some(false))
            .flat_map(|target| target_actions(target, page)),
    );
    let mut seen = rustc_hash::FxHashSet::default();
    actions.retain(|action| seen.insert(action.id.clone()));
    actions
}

/// What progress so far still allows. Handing off always is.
fn admitted(arguments: &Arguments) -> Vec<Action> {
    let (progress, mut actions) = (
        Value::from(arguments.progress.clone()),
        all_actions(arguments),
    );
    let list = |key: &str| progress[key].as_array().map_or(&[][..], Vec::as_slice);
    let id_of = |entry: &'_ Value| entry.as_str().or(entry["id"].as_str()).map(str::to_owned);
    let completed: Vec<&Value> = list("executed_actions")
        .iter()
        .filter(|entry| entry["status"].is_null() || entry["status"] == "completed")
        .collect();
    let is_completed = |id: &str| completed.iter().any(|entry| entry["id"] == id);
    let expected = match progress["remaining_expected_progress"].as_array() {
        Some(ids) => ids.iter().find_map(id_of),
        None => browser_goal::infer(&arguments.goal, &actions, &completed)
            .into_iter()
            .find(|id| !is_completed(id)),
    };
    let last_scroll_worked = progress["last_result"]["state_changed"] == true
        && progress["last_result"]["scroll_progress"] == true;
    actions.retain(|action| {
        let is_used = action.consequential
            && list("used_targets")
                .iter()
                .any(|target| target.as_str() == action.target_id.as_deref());
        let is_spent = match action.operation {
            "scroll" => {
                id_of(&progress["last_action"]).as_ref() == Some(&action.id) && !last_scroll_worked
            }
            _ => {
                is_used
                    || is_completed(&action.id)
                    || list("blocked_actions")
                        .iter()
                        .any(|entry| id_of(entry).as_ref() == Some(&action.id))
            }
        };
        !is_spent && !action.is_withheld && expected.as_ref().is_none_or(|id| *id == action.id)
    });
    actions.push(Action::new(
        "handoff",
        &[],
        "Hand over to the host: nothing offered fits, or the step is sensitive".into(),
    ));
    actions
}

impl Layer {
    pub fn browser_step(&self, arguments: Arguments) -> Result<(Value, Request)> {
        let (goal, actions) = (
            filled(arguments.goal.clone(), "goal")?,
            admitted(&arguments),
        );
        let capability = |action: &Action| {
            let mut capability = Offered::low_risk(
                action.id.clone(),
                format!("Browser {}", action.operation),
                action.description.clone(),
            );
            capability.permissions = Some(vec!["browser".into()]);
            capability.policy = Some(CapabilityPolicy {
                requires_confirmation: action.consequential,
            });
            capability
        };
        let Observation {
            url,
            title,
            visible_text,
            scroll,
            ..
        } = arguments.observation;
        // The targets and tabs reach the model as its options.
        let observation = json!({ "url": url, "title": title.map(|title| state::cut(&title, 500).into_owned()), "visible_text": visible_text, "scroll": scroll });
        let browser = json!({ "goal": goal, "start_url": arguments.start_url, "observation": observation, "progress": arguments.progress });
        let request = RouteRequest {
            intent: format!("Browser goal: {goal}"),
            capabilities: actions.iter().map(capability).collect(),
            context: Object::from_iter([("browser".into(), browser)]),
            harness: arguments.harness.or_else(|| Some("browser".into())),
            actor_permissions: arguments
                .actor_permissions
                .or_else(|| Some(vec!["browser".into()])),
            policy: arguments.policy,
            provider: arguments.provider,
            ..RouteRequest::default()
        }
        .checked()?;
        let decision = if self.is_enabled
            && !self.has_feature(arguments.enabled, "JEV_BROWSER_FAST_PATH", |file| {
                file.features.browser_fast_path
            }) {
            let mut decision = Decision::open(&request);
            decision.receipt.provider = "browser-fast-path:disabled".into();
            let how = "the browser fast path is off; JEV_BROWSER_FAST_PATH=1 or features.browser_fast_path turns it on";
            decision.falling_back(Fallback::new("browser_fast_path_disabled", how))
        } else {
            self.route(&request, Caller::Tool)
        };
        let mut json = self.logged(&request, &decision);
        json["browser_action"] = json!(
            actions
                .iter()
                .find(|action| Some(&*action.id) == decision.selected)
        );
        Ok((json, request))
    }
}
