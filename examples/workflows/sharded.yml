# Splits a large suite over four jobs. Use it in place of the main workflow.
# Replace OWNER with the account that hosts your copy of promptgate,
# or use ./.github/actions/promptgate if you vendored it there.
name: promptgate

on:
  push:
    branches: [main, 'release/**']
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}

jobs:
  collect:
    runs-on: ubuntu-latest
    permissions:
      contents: write # hands the answers to the final job
    strategy:
      fail-fast: false
      matrix:
        shard: [1/4, 2/4, 3/4, 4/4]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/promptgate@main
        with:
          shard: ${{ matrix.shard }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

  # Make this one the required check.
  promptgate:
    needs: collect
    # GitHub counts a skipped check as passed, so this runs even when a shard did not.
    if: always()
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/promptgate@main
        with:
          shards: 4
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # for the fresh calls that confirm a flip
