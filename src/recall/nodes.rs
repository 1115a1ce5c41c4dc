//! Summary nodes. A leaf stands for rows, and a rollup for other nodes.

use super::Store;
use crate::policy::name_of;
use crate::system::{self, Millis};
use crate::text::Clean;
use anyhow::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};

/// A process id may be used again, so what a process left pending also goes stale by age.
pub(super) const STALE_MS: Millis = 60 * 60 * 1000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    Committed,
    Aborted,
}

#[derive(Clone, Debug, Serialize)]
pub struct Node {
    pub id: i64,
    pub depth: u32,
    pub summary: Clean,
    pub status: Status,
    #[serde(rename = "host_summary_seq")]
    pub first_row: i64,
    #[serde(rename = "host_end_seq")]
    pub last_row: i64,
    pub parent: Option<i64>,
}

impl Store<'_> {
    /// Highest first, then newest. A pending node whose writer died reads as aborted.
    pub fn nodes(&self, session: i64) -> Result<Vec<Node>> {
        let sql =
            "SELECT n.*, e.node FROM nodes n LEFT JOIN edges e ON e.child = n.id WHERE session = ?
            ORDER BY depth DESC, id DESC";
        let mut statement = self.0.prepare_cached(sql)?;
        let nodes = statement.query_and_then([session], |row| {
            let status = crate::policy::named(&row.get::<_, String>("status")?)
                .map_err(anyhow::Error::msg)?;
            let is_stale = status == Status::Pending
                && (!system::is_running(row.get("pid")?)
                    || system::now() - row.get::<_, Millis>("made_at")? > STALE_MS);
            Ok(Node {
                id: row.get("id")?,
                depth: row.get("depth")?,
                summary: row.get("summary")?,
                status: if is_stale { Status::Aborted } else { status },
                first_row: row.get("first_row")?,
                last_row: row.get("last_row")?,
                parent: row.get("node")?,
            })
        })?;
        nodes.collect()
    }

    /// The committed nodes that no other stands for, oldest rows first.
    pub fn top_layer(&self, session: i64) -> Result<Vec<Node>> {
        let mut nodes = self.nodes(session)?;
        nodes.retain(|node| node.status == Status::Committed && node.parent.is_none());
        nodes.sort_by_key(|node| node.first_row);
        Ok(nodes)
    }

    fn add_node(&self, session: i64, node: Node) -> Result<Node> {
        let Node {
            depth,
            first_row,
            last_row,
            ..
        } = node;
        let (status, pid) = (name_of(node.status), std::process::id());
        let values = params![
            session,
            depth,
            status,
            first_row,
            last_row,
            pid,
            system::now(),
            node.summary
        ];
        self.0
            .execute("INSERT INTO nodes VALUES (NULL, ?,?,?,?,?,?,?,?)", values)?;
        Ok(Node {
            id: self.0.last_insert_rowid(),
            ..node
        })
    }

    pub fn add_pending_leaf(&self, session: i64, summary: Clean, rows: &[i64]) -> Result<Node> {
        for stale in self
            .nodes(session)?
            .iter()
            .filter(|node| node.status == Status::Aborted)
        {
            self.settle(stale.id, Status::Aborted)?;
        }
        let (first_row, last_row) = (rows[0], rows[rows.len() - 1]);
        let leaf = Node {
            id: 0,
            depth: 0,
            summary,
            status: Status::Pending,
            first_row,
            last_row,
            parent: None,
        };
        let leaf = self.add_node(session, leaf)?;
        for row in rows {
            self.0
                .prepare_cached("INSERT INTO sources VALUES (?, ?)")?
                .execute([leaf.id, *row])?;
        }
        Ok(leaf)
    }

    pub fn settle(&self, node: i64, status: Status) -> Result<()> {
        let sql = "UPDATE nodes SET status = ? WHERE id = ? AND status = 'pending'";
        Ok(self
            .0
            .execute(sql, params![name_of(status), node])
            .map(drop)?)
    }

    /// Does nothing if another process rolled one of the children up meanwhile.
    pub fn add_rollup(&self, session: i64, summary: Clean, children: &[Node]) -> Result<()> {
        let top = self.top_layer(session)?;
        if children
            .iter()
            .all(|child| top.iter().any(|node| node.id == child.id))
        {
            let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
            let last_row = children
                .iter()
                .map(|child| child.last_row)
                .max()
                .unwrap_or(0);
            let rollup = self.add_node(
                session,
                Node {
                    depth,
                    summary,
                    last_row,
                    ..children[0].clone()
                },
            )?;
            for child in children {
                self.0
                    .execute("INSERT INTO edges VALUES (?, ?)", [child.id, rollup.id])?;
            }
        }
        Ok(())
    }

    pub fn sources(&self, node: i64) -> Result<Vec<i64>> {
        let mut statement = self
            .0
            .prepare_cached("SELECT row FROM sources WHERE node = ?")?;
        Ok(statement
            .query_map([node], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    pub fn summarised_rows(&self, session: i64) -> Result<rustc_hash::FxHashSet<i64>> {
        let sql = "SELECT row FROM nodes JOIN sources ON node = id WHERE session = ? AND status = 'committed'";
        Ok(self
            .0
            .prepare(sql)?
            .query_map([session], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }
}
