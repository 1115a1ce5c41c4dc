use crate::support::Sandbox;

/// Adds copies of a real launch's receipt, spread over the last 100 days and 5,000 sessions.
pub fn fill(sandbox: &Sandbox, receipts: u32) {
    sandbox.sh("cursor-agent-jev 'fix the tests' -- -p go");
    let ledger = rusqlite::Connection::open(sandbox.state("ledger.sqlite")).unwrap();
    let sql = format!(
        "PRAGMA cache_size = -400000;
        CREATE TEMP TABLE model AS SELECT * FROM receipts WHERE kind = 'launch' ORDER BY at DESC LIMIT 1;
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
        INSERT INTO sessions (id, worktree, name, started_at, last_at)
        SELECT 1000 + i, '/projects/' || (i % 20), 'task ' || i, 0, 0 FROM n;
        WITH RECURSIVE n(i) AS (SELECT {receipts} UNION ALL SELECT i - 1 FROM n WHERE i > 1)
        INSERT OR IGNORE INTO receipts
            (at, id, parent, kind, session, choice, reason, held, summary, provider, model_ms, cost_usd, body)
        SELECT at - i * (8640000000000 / {receipts}), lower(hex(randomblob(18))), parent, kind, 1000 + i * 5000 / {receipts},
               iif(i % 100 = 0, 'escalate', choice), iif(i % 100 = 0, 'idle_launches', reason), held, summary,
               'typesafe', 80 + i % 300, 0.00004, body
        FROM n CROSS JOIN model;
        PRAGMA wal_checkpoint(TRUNCATE);"
    );
    ledger.execute_batch(&sql).unwrap();
}
