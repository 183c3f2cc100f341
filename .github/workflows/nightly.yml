# The newest release. --exact also turns the run red when upstream fixes a bug that is listed as open.
name: nightly

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  conformance:
    uses: ./.github/workflows/conformance.yml
    with:
      kube: latest
      provider: local # for kind, `latest` is only the newest image whose digest initlab knows
      flags: --exact
