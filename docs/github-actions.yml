name: Suggest a repair
on: [push, pull_request]
permissions:
  contents: read
  security-events: write
env:
  # The cached build must run on whichever CPU the next job gets.
  CMAKE_ARGS: -DGGML_NATIVE=OFF -DGGML_AVX2=ON -DGGML_FMA=ON -DGGML_F16C=ON

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
        with:
          enable-cache: false
      - name: Install the project
        run: uv venv && uv pip install --editable . pytest
      - name: Test
        id: test
        run: .venv/bin/python -m pytest

      - name: Install regraft
        id: install
        if: failure() && steps.test.outcome == 'failure'
        env:
          SOURCE: ${{ vars.REGRAFT_SOURCE }}
        run: |
          uv tool install "git+$SOURCE"
          mkdir -p "$RUNNER_TEMP/regraft"
          # It changes with the model and with the version of llama.cpp.
          key=$(regraft --cache-key)
          echo "key=$key" >> "$GITHUB_OUTPUT"
      - name: Find the suspects
        id: locate
        if: failure() && steps.install.outcome == 'success'
        run: regraft locate --sarif "$RUNNER_TEMP/regraft/suspects.sarif"
      - name: Show them on the pull request
        if: failure() && steps.locate.outcome == 'success'
        continue-on-error: true
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: ${{ runner.temp }}/regraft/suspects.sarif
          category: regraft

      - name: Restore the model and the build of llama.cpp
        id: cache
        if: failure() && steps.install.outcome == 'success'
        uses: actions/cache/restore@v4
        with: &cache
          key: regraft-${{ runner.os }}-${{ steps.install.outputs.key }}
          path: ~/.cache/regraft
      - name: Look for a repair
        id: repair
        if: failure() && steps.install.outcome == 'success'
        run: |
          out="$RUNNER_TEMP/regraft"
          regraft repair --patch "$out/repair.patch" --json > "$out/result.json" || test $? = 1
          regraft report "$(jq -r .run "$out/result.json")" --output "$out/report.html"
          echo "model=$(jq '.model != null' "$out/result.json")" >> "$GITHUB_OUTPUT"
      # The job has failed by now, so the cache would not be saved by itself. A run with no model has nothing to save.
      - if: failure() && steps.repair.outputs.model == 'true' && steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with: *cache
      - if: failure() && steps.repair.outcome == 'success'
        uses: actions/upload-artifact@v4
        with:
          name: regraft
          path: ${{ runner.temp }}/regraft
