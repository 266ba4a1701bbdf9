# Answers every case afresh each week, reports confirmed model drift and refreshes the baseline.
# Add it beside the main workflow.
name: promptgate refresh

on:
  schedule:
    - cron: '17 4 * * 1'
  workflow_dispatch:

permissions:
  contents: write

jobs:
  refresh:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Replace OWNER with the account that hosts your copy of promptgate,
      # or use ./.github/actions/promptgate if you vendored it there.
      - uses: OWNER/promptgate@main
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
