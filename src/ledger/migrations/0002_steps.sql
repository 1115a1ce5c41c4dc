-- The timeline of a session. `at` is microseconds since 1970, made unique as in `receipts`.
CREATE TABLE steps (
  at INTEGER PRIMARY KEY,
  session INTEGER NOT NULL,
  label TEXT NOT NULL,
  failed INTEGER NOT NULL,
  level TEXT NOT NULL
);
