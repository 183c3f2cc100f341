# Every target in ci/matrix.toml: the core cases for a pull request, all of them otherwise.
name: matrix

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: matrix-${{ github.ref }}
  cancel-in-progress: true

jobs:
  conformance:
    uses: ./.github/workflows/conformance.yml
    with:
      flags: ${{ github.event_name == 'pull_request' && '-m core' || '' }}
