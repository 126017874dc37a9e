name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  test:
    uses: ./.github/workflows/test.yaml
  release:
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - uses: mamba-org/setup-micromamba@v2
      # A program linked on the runner itself would need its glibc 2.39.
      - name: Build on Debian 12
        run: >-
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/source" --workdir /source rust:1.95-bookworm
          cargo build --locked --profile dist --target-dir target/dist-build
      - name: It starts with glibc 2.34, as on RHEL 9 and Ubuntu 22.04
        run: |
          newest=$(objdump -T target/dist-build/dist/*berth | grep -o 'GLIBC_2\.[0-9]*' | cut -d. -f2 | sort -n | tail -1)
          test "$newest" -le 34
      - run: >-
          cargo xtask dist --program target/dist-build/dist/berth
          --base-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: The tag is the version
        run: test "$(target/dist-build/dist/berth --version)" = "berth ${GITHUB_REF_NAME#v}"
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
