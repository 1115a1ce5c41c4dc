//! The agent's to-do list, from the calls by which each client lets it keep one.

use super::row::Row;
use serde_json::Value;

#[derive(Clone)]
pub struct Item {
    /// Where the client numbers them.
    pub id: String,
    pub text: String,
    pub status: String,
}

pub enum PlanChange {
    Whole(Vec<Item>),
    Added(Item),
    Marked {
        id: String,
        status: String,
    },
    /// In prose, and accepted by the person.
    Approved(String),
}

impl PlanChange {
    pub fn of(row: &Row, arguments: &Value) -> Option<Self> {
        let text = |value: &Value, keys: &[&str]| {
            keys.iter()
                .find_map(|key| value[key].as_str())
                .map(String::from)
        };
        let item = |value: &Value| {
            let is_done = value["completed"] == true;
            Some(Item {
                id: String::new(),
                text: text(value, &["content", "step", "description", "text"])?,
                status: text(value, &["status"])
                    .unwrap_or(if is_done { "completed" } else { "pending" }.into()),
            })
        };
        match &*row.tool.to_ascii_lowercase() {
            _ if row.failed == Some(true) => None,
            "todowrite" | "todo_write" | "write_todos" | "update_plan" | "todo_list" => {
                let list = ["todos", "plan", "items"]
                    .iter()
                    .find_map(|key| arguments[key].as_array())?;
                Some(Self::Whole(list.iter().filter_map(item).collect()))
            }
            "taskcreate" => Some(Self::Added(Item {
                id: row
                    .text
                    .split_once('#')?
                    .1
                    .chars()
                    .take_while(char::is_ascii_digit)
                    .collect(),
                text: text(arguments, &["subject"])?,
                status: "pending".into(),
            })),
            "taskupdate" => Some(Self::Marked {
                id: text(arguments, &["taskId"])?,
                status: text(arguments, &["status"])?,
            }),
            "exitplanmode" => text(arguments, &["plan"]).map(Self::Approved),
            _ => None,
        }
    }

    pub fn apply(&self, items: &mut Vec<Item>) {
        match self {
            Self::Whole(whole) => items.clone_from(whole),
            Self::Added(item) => {
                // A client starts its numbers again for a new list.
                if items.iter().any(|other| other.id == item.id) || items.iter().all(Item::is_done)
                {
                    items.clear();
                }
                items.push(item.clone());
            }
            Self::Marked { id, status } => {
                if let Some(item) = items.iter_mut().rfind(|item| item.id == *id) {
                    item.status.clone_from(status);
                }
            }
            Self::Approved(_) => items.clear(),
        }
    }
}

impl Item {
    pub fn is_done(&self) -> bool {
        matches!(&*self.status, "completed" | "cancelled" | "deleted")
    }
}
