# Rehearses a pull request's Terraform plan on the cluster's pods. Copy it to .github/workflows.
# Set the repository variables BERTH_REPOSITORY and BERTH_REVISION, and add your own login at the marked line.
name: berth plan change
on:
  pull_request:
    paths: ["**.tf", "**.tfvars"]
permissions:
  contents: read
jobs:
  rehearse:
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
      - uses: opentofu/setup-opentofu@v1
        with:
          tofu_wrapper: false
      # Log in to your cloud here, and write a kubeconfig whose user has the role berth-read.
      - run: |
          tofu init -input=false
          tofu plan -input=false -out=plan.bin
          tofu show -json plan.bin > plan.json
      - id: rehearse
        run: berth plan change --terraform plan.json -o markdown >> "$GITHUB_STEP_SUMMARY"
