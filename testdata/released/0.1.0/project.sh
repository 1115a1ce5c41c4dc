#!/bin/sh
# The project that the stored sessions belong to, with the same commit id wherever it is made.
set -eu
git init -q
mkdir tests
printf 'def test_total():\n    assert total() == 3\n' >tests/test_total.py
echo 'test -e fixed' >check.sh
git add .
for role in AUTHOR COMMITTER; do
  export "GIT_${role}_NAME=test" "GIT_${role}_EMAIL=test@example.invalid" "GIT_${role}_DATE=2027-01-01T00:00:00Z"
done
git commit -qm start
printf 'def test_draft():\n    assert draft() == 1\n' >tests/test_draft.py
