"""A GitHub Actions workflow that runs the suite on Docker and carries its history from run to run."""

import json
from collections.abc import Mapping
from datetime import time
from pathlib import PurePath
from string import Template

from reprorun.errors import InputError
from reprorun.schedule.checks import DEFAULT_NAME, check_schedule


class _Workflow(Template):
    delimiter = "%"  # the dollar sign is GitHub's and the shell's


WORKFLOW = _Workflow("""\
name: "%name"

on:
  schedule:
    - cron: "%minute %hour * * *" # UTC
  workflow_dispatch:

permissions:
  contents: read

# A second run waits, and then starts from the first one's history.
concurrency:
  group: "%name"
  cancel-in-progress: false

jobs:
  nightly:
    runs-on: ubuntu-latest
    env:
%env
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install reprorun
        run: python -m pip install -- "$REPRORUN_SOURCE"
      # A cache entry never changes, so each run saves a new one and restores the newest.
      - name: Restore the history
        id: history
        uses: actions/cache/restore@v4
        with:
          path: %history
          key: %key
          restore-keys: "%name:history:"
      - name: Run the suite
        timeout-minutes: 330 # leaves time to save before GitHub ends the job
        env:
          REPRORUN_HOME: %home
        run: reprorun nightly --engine docker -- "$REPRORUN_SUITE"
      - name: Save the history
        if: always() && steps.history.outcome == 'success'
        uses: actions/cache/save@v4
        with:
          path: %history
          key: %key
""")
HOME = "${{ runner.temp }}/reprorun"


def github_workflow(
    suite: PurePath, at: time, source: str, *, env: Mapping[str, str] | None = None, name: str = DEFAULT_NAME
) -> dict[str, str]:
    """The workflow, by file name, for .github/workflows.

    `suite` is relative to the repository's root, and `at` is in UTC. `source` is what pip installs reprorun
    from: a git or wheel URL, or a path in the repository. `env` should hold nothing about this machine.
    History lives in GitHub's cache, which drops an entry after seven days without use.
    """
    if suite.is_absolute() or ".." in suite.parts:
        raise InputError(f"A workflow needs the suite's path inside the repository, not {suite}.")
    if not source.strip():
        raise InputError("A workflow needs a source to install reprorun from, such as a git or wheel URL.")
    variables = {**(env or {}), "REPRORUN_SOURCE": source, "REPRORUN_SUITE": suite.as_posix()}
    variables.pop("REPRORUN_HOME", None)
    check_schedule(name, variables, ())
    for variable, value in variables.items():
        if "${{" in value:
            raise InputError(f"{variable} holds '${{{{', which GitHub would run as an expression.")
    text = WORKFLOW.substitute(
        name=name,
        minute=at.minute,
        hour=at.hour,
        env="\n".join(
            f'      "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in variables.items()
        ),
        home=HOME,
        # The star takes along the journal of a run that was killed in a write.
        history=f"{HOME}/history.sqlite3*",
        key=name + ":history:${{ github.run_id }}-${{ github.run_attempt }}",
    )
    return {f"{name}.yml": text}
