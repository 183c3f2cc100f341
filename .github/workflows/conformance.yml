# Runs the cases with a job for each target, then merges the results. See docs/ci.md.
name: conformance

on:
  workflow_call:
    inputs:
      kube:
        description: Versions such as 1.20.3,latest, on containerd. By default, the targets in ci/matrix.toml.
        type: string
        default: ""
      provider:
        description: local, kind or all.
        type: string
        default: all
      flags:
        description: More flags for `initlab run`, such as -m core --repeat 3.
        type: string
        default: ""
      repository:
        description: The repository that holds initlab. By default, the caller's.
        type: string
        default: ""
      ref:
        description: Its branch, tag or commit.
        type: string
        default: ""

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ inputs.repository || github.repository }}
          ref: ${{ inputs.ref }}
          persist-credentials: false
      - id: plan
        name: List the targets
        env:
          KUBE: ${{ inputs.kube }}
          PROVIDER: ${{ inputs.provider }}
        run: |
          jobs=$(python3 ci/matrix.py jobs --kube="$KUBE" --provider="$PROVIDER")
          echo "jobs=$jobs" >> "$GITHUB_OUTPUT"

  target:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
    env:
      INITLAB_CACHE: ${{ github.workspace }}/.initlab-cache
      KUBE: ${{ matrix.kube }}
      PROVIDER: ${{ matrix.provider }}
      RUNTIME: ${{ matrix.runtime }}
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ inputs.repository || github.repository }}
          ref: ${{ inputs.ref }}
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: pip install .
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: ${{ env.INITLAB_CACHE }}/store
          key: initlab-${{ matrix.provider }}-${{ matrix.kube }}-${{ hashFiles('harness/supply/**') }}
      - id: fetch
        name: Fetch what the cache lacks
        run: initlab fetch --provider="$PROVIDER" --kube="$KUBE" --runtime="$RUNTIME"
      # Saved before the run, which may fail, and which leaves files of root's in the cache.
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ${{ env.INITLAB_CACHE }}/store
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - id: run
        name: Run the cases
        timeout-minutes: 75 # short of the job's, so that what has finished is still uploaded
        env:
          FLAGS: ${{ inputs.flags }}
        run: python ci/job.py --provider="$PROVIDER" --kube="$KUBE" --runtime="$RUNTIME" --out=results --flags="$FLAGS"
      # On success too: the merged report draws its pictures from the evidence.
      - name: Upload the results and evidence
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.name }}
          path: results
          overwrite: true
          retention-days: 14

  report:
    needs: [plan, target]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ inputs.repository || github.repository }}
          ref: ${{ inputs.ref }}
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: pip install .
      - uses: actions/download-artifact@v5
        with:
          pattern: results-*
          path: shards
      - id: merge
        name: Merge the results
        run: initlab report shards --html report/report.html --junit report/junit.xml --markdown "$GITHUB_STEP_SUMMARY"
      # A job that died before its run began left no results for the merge to judge.
      - id: gate
        name: Say that a target's job failed
        if: ${{ !cancelled() && needs.target.result != 'success' }}
        run: |
          printf '\n**The job of a target failed.** If it left no results, the grid lacks it.\n' >> "$GITHUB_STEP_SUMMARY"
          exit 1
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
          overwrite: true
