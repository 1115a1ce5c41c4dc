-- `state` is JSON: calibration samples, the turn count and metrics.
CREATE TABLE sessions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  worktree TEXT NOT NULL,
  name TEXT NOT NULL,
  last_at INTEGER NOT NULL,
  state TEXT NOT NULL DEFAULT '{}',
  UNIQUE (worktree, name)
);

-- Ids are never used again, since briefings outlive a prune.
CREATE TABLE rows (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  session INTEGER NOT NULL,
  identity INTEGER NOT NULL,
  role TEXT NOT NULL,
  tool TEXT NOT NULL,
  failed INTEGER,
  input TEXT NOT NULL,
  text TEXT NOT NULL,
  UNIQUE (session, identity)
);
CREATE TRIGGER rows_never_change BEFORE UPDATE ON rows BEGIN SELECT raise(ABORT, 'rows never change'); END;

-- The search index, and each session's rows in order.
CREATE TABLE signatures (session INTEGER, row INTEGER, bits BLOB NOT NULL, PRIMARY KEY (session, row)) WITHOUT ROWID;

CREATE TABLE nodes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  session INTEGER NOT NULL,
  depth INTEGER NOT NULL,
  status TEXT NOT NULL,
  first_row INTEGER NOT NULL,
  last_row INTEGER NOT NULL,
  pid INTEGER NOT NULL,
  made_at INTEGER NOT NULL,
  summary TEXT NOT NULL
);
CREATE INDEX nodes_by_session ON nodes (session);
CREATE TABLE edges (child INTEGER PRIMARY KEY, node INTEGER NOT NULL);
CREATE TABLE sources (node INTEGER, row INTEGER, PRIMARY KEY (node, row)) WITHOUT ROWID;

-- Scored candidates only. `hint` is JSON.
CREATE TABLE hints (session INTEGER, candidate TEXT, hint TEXT NOT NULL, PRIMARY KEY (session, candidate));
