name: Suggest a repair
on: [push, pull_request]
permissions:
  contents: read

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

      - name: Restore the model and the build of llama.cpp
        id: cache
        if: failure() && steps.test.outcome == 'failure'
        uses: actions/cache/restore@v4
        with: &cache
          key: regraft-${{ runner.os }}-${{ runner.arch }}
          path: |
            ~/.cache/regraft
            ~/.cache/uv
      - name: Look for a repair
        id: repair
        if: failure() && steps.test.outcome == 'failure'
        env:
          SOURCE: ${{ vars.REGRAFT_SOURCE }}
          # The cached build must run on whichever CPU the next job gets.
          CMAKE_ARGS: -DGGML_NATIVE=OFF -DGGML_AVX2=ON -DGGML_FMA=ON -DGGML_F16C=ON
        run: |
          uv tool install "git+$SOURCE"
          out="$RUNNER_TEMP/regraft" && mkdir -p "$out"
          regraft repair --patch "$out/repair.patch" --json > "$out/result.json" || test $? = 1
          regraft report "$(jq -r .run "$out/result.json")" --output "$out/report.html"
      # The job has failed by now, so the cache would not be saved by itself.
      - if: failure() && steps.repair.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with: *cache
      - if: failure() && steps.repair.outcome == 'success'
        uses: actions/upload-artifact@v4
        with:
          name: regraft
          path: ${{ runner.temp }}/regraft
