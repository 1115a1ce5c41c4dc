-- `process_start` tells the launch's process from a later one with its number. `result` is a `LaunchResult`, as JSON.
ALTER TABLE launches ADD COLUMN process_start INTEGER;
ALTER TABLE launches ADD COLUMN result TEXT;

-- `title` is the intent or the first prompt, where the name is not. `command` is what a person types to go on.
-- `turns` is what hooks have seen of the session, as JSON.
ALTER TABLE sessions ADD COLUMN title TEXT;
ALTER TABLE sessions ADD COLUMN command TEXT;
ALTER TABLE sessions ADD COLUMN turns TEXT;

CREATE INDEX sessions_by_activity ON sessions (held, last_at);
CREATE INDEX steps_by_session ON steps (session);
