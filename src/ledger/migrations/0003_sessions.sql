-- `at` keeps rising after the clock is set back. The time of a row is `at - clock_behind`.
ALTER TABLE receipts ADD COLUMN clock_behind INTEGER NOT NULL DEFAULT 0;
ALTER TABLE steps ADD COLUMN clock_behind INTEGER NOT NULL DEFAULT 0;

ALTER TABLE receipts ADD COLUMN model_failed INTEGER NOT NULL DEFAULT 0;
UPDATE receipts SET model_failed = 1
WHERE provider NOT NULL AND (reason IN ('judge_failed', 'provider_error') OR instr(body, '"opinion":"failed"'));

-- `state` is the policy's `SessionState`, as JSON, and `held` says whether that has an open hold.
-- `job` is equal for sessions whose intents differ only in numbers.
ALTER TABLE sessions ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN job INTEGER;
ALTER TABLE sessions ADD COLUMN state TEXT;
ALTER TABLE sessions ADD COLUMN prompt TEXT;
ALTER TABLE sessions ADD COLUMN digest TEXT;

-- `receipt` is the decision that permitted it. The last four are null until it has ended under `jev run`.
CREATE TABLE launches (
  session INTEGER,
  started_at INTEGER,
  receipt TEXT,
  pid INTEGER,
  phase TEXT,
  ended_at INTEGER,
  exit_status INTEGER,
  tokens INTEGER,
  cost_usd REAL,
  PRIMARY KEY (session, started_at, receipt)
) WITHOUT ROWID;

-- The worktree as a session last saw it, or found it at its start or at the start of a turn.
CREATE TABLE trees (session INTEGER, role TEXT, value BLOB, PRIMARY KEY (session, role));

-- The stuck detector's counts for each agent and subagent, between hook events.
CREATE TABLE lanes (session INTEGER, lane INTEGER, value BLOB, PRIMARY KEY (session, lane));

-- Files that hold jev's own output, by hashes of their paths.
CREATE TABLE outputs (worktree INTEGER, path INTEGER, at INTEGER, PRIMARY KEY (worktree, path)) WITHOUT ROWID;
