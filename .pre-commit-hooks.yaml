- id: jev-check
  name: jev check for weakened tests
  description: Blocks a commit that skips, deletes or loosens tests. Runs offline.
  entry: jev-router --check --strict --staged --offline --format text
  language: rust
  pass_filenames: false
  always_run: true
