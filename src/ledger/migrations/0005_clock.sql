-- So that a prune need not read every row to find those from a clock that was set back. Both are empty as a rule.
CREATE INDEX receipts_behind_the_clock ON receipts (clock_behind) WHERE clock_behind > 0;
CREATE INDEX steps_behind_the_clock ON steps (clock_behind) WHERE clock_behind > 0;
