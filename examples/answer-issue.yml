# Copy this to .github/workflows/. When an issue gets the label `reprorun`, it is run and answered.
name: Answer an issue

on:
  issues:
    types: [labeled]

permissions: {}

concurrency:
  group: reprorun-${{ github.event.issue.number }}-${{ github.event.label.name }}

jobs:
  # This job runs a stranger's code, so it has no secrets and its token can only read.
  run:
    if: github.event.label.name == 'reprorun'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      issues: read
    steps:
      - id: reprorun
        uses: OWNER/reprorun@COMMIT # the repository that you take reprorun from, at a commit
        with:
          options: |
            --backtrace
            --timeout=120
      - uses: actions/upload-artifact@v4
        with:
          name: answer
          path: ${{ steps.reprorun.outputs.answer }}
          overwrite: true

  # This job can write, and runs nothing from the issue.
  reply:
    needs: run
    runs-on: ubuntu-latest
    permissions:
      issues: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: answer
      - env:
          GH_TOKEN: ${{ github.token }}
          ISSUE: ${{ github.event.issue.html_url }}
        run: gh issue comment "$ISSUE" --body-file answer.md
