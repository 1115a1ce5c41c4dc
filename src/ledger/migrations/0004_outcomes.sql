-- `process_start` tells the launch's process from a later one with its number. `result` is a `LaunchResult`, as JSON.
-- Rows that long are slow to search without a rowid, so the table is made anew.
ALTER TABLE launches RENAME TO short_launches;
CREATE TABLE launches (
  session INTEGER, started_at INTEGER, receipt TEXT, pid INTEGER, phase TEXT, ended_at INTEGER, exit_status INTEGER,
  tokens INTEGER, cost_usd REAL, process_start INTEGER, result TEXT,
  PRIMARY KEY (session, started_at, receipt)
);
INSERT INTO launches SELECT *, NULL, NULL FROM short_launches;
DROP TABLE short_launches;

-- `title` is the intent or the first prompt, where the name is not. `command` is what a person types to go on.
-- `turns` is what hooks have seen of the session, as JSON.
ALTER TABLE sessions ADD COLUMN title TEXT;
ALTER TABLE sessions ADD COLUMN command TEXT;
ALTER TABLE sessions ADD COLUMN turns TEXT;

CREATE INDEX sessions_by_activity ON sessions (held, last_at);
CREATE INDEX steps_by_session ON steps (session);
