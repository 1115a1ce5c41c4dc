use crate::support::Sandbox;

const SESSIONS: u32 = 5000;
const SPAN_MS: u64 = 100 * 24 * 60 * 60 * 1000;

/// Adds copies of a real run's records, spread over the last 100 days: 5,000 sessions of ten launches each, and as
/// many steps as receipts.
pub fn fill(sandbox: &Sandbox, receipts: u32) {
    sandbox.sh("jev run 'fix the tests' --read-only --verify true -- cursor-agent -p go");
    let ledger = rusqlite::Connection::open(sandbox.state("ledger.sqlite")).unwrap();
    let (gap_us, session_ms) = (
        SPAN_MS * 1000 / u64::from(receipts),
        SPAN_MS / u64::from(SESSIONS),
    );
    let sql = format!(
        "PRAGMA cache_size = -400000;
        CREATE TEMP TABLE model AS SELECT * FROM receipts WHERE kind = 'run' ORDER BY at DESC LIMIT 1;
        CREATE TEMP TABLE launch AS SELECT * FROM launches ORDER BY started_at DESC LIMIT 1;
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {SESSIONS})
        INSERT INTO sessions (id, worktree, name, started_at, last_at)
        SELECT 1000 + i, '/projects/' || (i % 20), 'task ' || i, at / 1000 - (i + 1) * {session_ms}, at / 1000 - i * {session_ms}
        FROM n CROSS JOIN model;
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 9)
        INSERT INTO launches (session, started_at, receipt, pid, phase, exit_status, cost_usd, process_start, result)
        SELECT id, sessions.started_at + i, receipt, pid, phase, exit_status, 0.5, process_start, result
        FROM sessions CROSS JOIN n CROSS JOIN launch WHERE id >= 1000;
        WITH RECURSIVE n(i) AS (SELECT {receipts} UNION ALL SELECT i - 1 FROM n WHERE i > 1)
        INSERT OR IGNORE INTO receipts
            (at, id, parent, kind, session, choice, reason, held, summary, provider, model_ms, cost_usd, body)
        SELECT at - i * {gap_us}, lower(hex(randomblob(18))), parent, kind, 1000 + i * {SESSIONS} / {receipts},
               iif(i % 100 = 0, 'escalate', choice), iif(i % 100 = 0, 'idle_launches', reason), held, summary,
               'typesafe', 80 + i % 300, 0.00004, body
        FROM n CROSS JOIN model;
        INSERT OR IGNORE INTO steps (at, session, label, failed, level)
        SELECT at, session, 'cargo test --workspace', 0, 'ok' FROM receipts WHERE session >= 1000;
        PRAGMA wal_checkpoint(TRUNCATE);"
    );
    ledger.execute_batch(&sql).unwrap();
}
