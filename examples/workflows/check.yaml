# Checks each overlay of a pull request, and marks the findings in its diff. Copy it to .github/workflows.
# Set the repository variables BERTH_REPOSITORY and BERTH_REVISION, and name your own overlays in the last line.
name: berth check
on:
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/berth
          key: berth-${{ vars.BERTH_REVISION }}
      - if: steps.cache.outputs.cache-hit != 'true'
        env:
          REPOSITORY: ${{ vars.BERTH_REPOSITORY }}
          REVISION: ${{ vars.BERTH_REVISION }}
        run: cargo install --locked --git "$REPOSITORY" --rev "$REVISION" berth
      - id: check
        run: berth check -o github -k overlays/production -k overlays/staging
