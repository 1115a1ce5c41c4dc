- id: jev-check
  name: jev check for weakened tests
  description: Blocks a commit that skips, deletes or loosens tests. Runs offline.
  entry: jev check --staged
  language: rust
  pass_filenames: false
  always_run: true
