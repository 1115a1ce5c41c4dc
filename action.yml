name: jev check
description: Fail a change that skips, deletes or loosens tests. Runs offline, with no key.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The revision that the branch left. By default the pull request's target, or the commit before the push.
    default: ""
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  working-directory:
    description: The checkout, which needs its history (fetch-depth 0).
    default: .

runs:
  using: composite
  steps:
    - id: sources
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        id=$(find Cargo.toml Cargo.lock build.rs bins src -type f | LC_ALL=C sort | xargs cat | git hash-object --stdin)
        echo "id=$id" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/jev-check
        key: jev-check-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.id }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$rust" --profile minimal --no-self-update
        cargo "+$rust" install --locked --path . --bin jev --root "$RUNNER_TEMP/jev-check" --target-dir "$RUNNER_TEMP/jev-build"
    # Saved now, since a job that fails saves no cache at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/jev-check
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        JEV_BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        BEFORE_THE_PUSH: ${{ github.event_name == 'push' && github.event.before || '' }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        if [ -z "$JEV_BASE$GITHUB_BASE_REF" ]; then
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
            echo "::error title=jev check::The clone is shallow. Give actions/checkout 'fetch-depth: 0'."
            exit 1
          fi
          # A new branch has no commit before its push, and a forced push leaves that one out of the clone.
          JEV_BASE=$(git rev-parse --quiet --verify "$BEFORE_THE_PUSH^{commit}" || echo "origin/$DEFAULT_BRANCH")
          if [ "$(git rev-parse "$JEV_BASE")" = "$(git rev-parse HEAD)" ]; then
            echo "::warning title=jev check::No earlier commit is known to compare with, so nothing was reviewed."
          fi
        fi
        jev=$RUNNER_TEMP/jev-check/bin/jev
        if [ -n "$SARIF_FILE" ]; then
          "$jev" check --format sarif >"$RUNNER_TEMP/jev.sarif" || [ $? = 2 ]
          mkdir -p "$(dirname "$SARIF_FILE")"
          mv "$RUNNER_TEMP/jev.sarif" "$SARIF_FILE"
        fi
        "$jev" check --format github
