# One job for each config. Each has its own baseline, comment and check. Use it in place of the main workflow.
name: promptgate

on:
  push:
    branches: [main, 'release/**']
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions:
  contents: write
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}

jobs:
  promptgate:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        project: [services/support, services/search]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Replace OWNER with the account that hosts your copy of promptgate,
      # or use ./.github/actions/promptgate if you vendored it there.
      - uses: OWNER/promptgate@main
        id: promptgate
        with:
          working-directory: ${{ matrix.project }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.promptgate.outputs.html-file }}
        with:
          name: promptgate-report-${{ strategy.job-index }}
          path: ${{ steps.promptgate.outputs.html-file }}
