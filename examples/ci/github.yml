# Save this as .github/workflows/flaky.yml.
name: Flaky tests
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
env:
  # The git URL from which ndwasm is installed, as a variable of the repository.
  NDWASM_GIT: ${{ vars.NDWASM_GIT }}
jobs:
  install:
    runs-on: ubuntu-latest
    steps:
      - id: revision
        run: echo "id=$(git ls-remote "$NDWASM_GIT" HEAD | cut -f1)" >> "$GITHUB_OUTPUT"
      - id: cache
        uses: actions/cache@v4
        with:
          path: tool
          key: ndwasm-${{ runner.os }}-${{ steps.revision.outputs.id }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$NDWASM_GIT" --root tool ndwasm
      - uses: actions/upload-artifact@v4
        with:
          name: ndwasm
          path: tool/bin/ndwasm
  shard:
    needs: install
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: ndwasm
          path: ${{ runner.temp }}/bin
      - run: chmod +x "$RUNNER_TEMP/bin/ndwasm" && echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      # This spares each run the minute in which ndwasm builds std. A new Rust or ndwasm gets a new entry.
      - id: tools
        run: echo "id=$( (rustc -vV; cat "$RUNNER_TEMP/bin/ndwasm") | sha256sum | cut -c1-16)" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ndwasm/sysroots
          key: ndwasm-sysroots-${{ steps.tools.outputs.id }}
      # `merge` decides whether the job fails. A shard that breaks leaves no report, and that fails the upload.
      - run: ndwasm check --workspace --runs 1000 --partition "hash:$SHARD/4" -o "shard-$SHARD.json"
        continue-on-error: true
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          if-no-files-found: error
  report:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: ndwasm
          path: ${{ runner.temp }}/bin
      - run: chmod +x "$RUNNER_TEMP/bin/ndwasm" && echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: ndwasm merge shard-*.json --format human --format html -o flaky.html --format junit -o flaky.xml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: flaky-report
          path: flaky.*
