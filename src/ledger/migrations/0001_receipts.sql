-- `at` is microseconds since 1970, made unique, so the table is in time order with no index on time.
CREATE TABLE receipts (
  at INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  parent TEXT,
  kind TEXT NOT NULL,
  session INTEGER,
  choice TEXT NOT NULL,
  reason TEXT NOT NULL,
  held INTEGER NOT NULL,
  summary TEXT NOT NULL,
  provider TEXT,
  model_ms REAL,
  cost_usd REAL,
  body TEXT NOT NULL
);
CREATE UNIQUE INDEX receipts_by_id ON receipts (id);
CREATE INDEX receipts_by_parent ON receipts (parent) WHERE parent NOT NULL;
CREATE INDEX receipts_by_session ON receipts (session) WHERE session NOT NULL;

-- `key` is null once the session has ended.
CREATE TABLE sessions (
  id INTEGER PRIMARY KEY,
  key INTEGER UNIQUE,
  worktree TEXT NOT NULL,
  name TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  last_at INTEGER NOT NULL,
  approved INTEGER NOT NULL DEFAULT 0
);

-- What the gate remembers of a session, by topic.
CREATE TABLE memories (session INTEGER, topic TEXT, value BLOB NOT NULL, PRIMARY KEY (session, topic));

-- Open holds only; the receipts are the history.
CREATE TABLE holds (
  session INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  choice TEXT NOT NULL,
  reason TEXT NOT NULL,
  detail TEXT NOT NULL,
  content INTEGER,
  opened_at INTEGER NOT NULL,
  count INTEGER NOT NULL
);

-- Small facts that outlive a process, such as a provider's cooldown.
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
