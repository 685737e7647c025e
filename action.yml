name: reprorun
description: Run an issue's script in sandboxes, and write the answer as Markdown.

inputs:
  issue:
    description: The issue's URL.
    default: ${{ github.event.issue.html_url }}
  options:
    description: Options for `reprorun matrix`, one a line, such as `--latest=pandas`. Never put an issue's text here.
    default: ""
  token:
    description: Reads the issue, and never enters a sandbox. It should not be able to write.
    default: ${{ github.token }}

outputs:
  answer:
    description: The path of the Markdown file.
    value: ${{ steps.matrix.outputs.answer }}
  status:
    description: 0 when every cell passed, 1 when a script failed, 3 when a cell could not be set up.
    value: ${{ steps.matrix.outputs.status }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install reprorun
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/reprorun-venv"
        "$RUNNER_TEMP/reprorun-venv/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Run the issue
      id: matrix
      shell: bash
      env:
        ISSUE: ${{ inputs.issue }}
        OPTIONS: ${{ inputs.options }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        # The issue chooses what is installed, so it gets the public index and none of the job's credentials.
        unset "${!PIP_@}" "${!UV_@}" SSL_CLIENT_CERT
        export PIP_CONFIG_FILE=/dev/null UV_NO_CONFIG=1 NETRC=/dev/null

        options=()
        while read -r option; do
          [ -z "$option" ] || options+=("$option")
        done <<<"$OPTIONS"
        answer="$(mktemp -d "$RUNNER_TEMP/reprorun-XXXXXX")/answer.md"

        # The log quotes the issue, and the runner would obey a workflow command in it.
        resume="$(od -An -N16 -tx8 /dev/urandom | tr -d ' ')"
        echo "::stop-commands::$resume"
        status=0
        "$RUNNER_TEMP/reprorun-venv/bin/reprorun" matrix "${options[@]}" \
          --format markdown --output "$answer" -- "$ISSUE" 2>&1 || status=$?
        echo "::$resume::"

        # A script that fails is an answer. An issue that cannot be read is not.
        [ -s "$answer" ] || exit "$status"
        cat "$answer" >>"$GITHUB_STEP_SUMMARY"
        printf 'answer=%s\nstatus=%s\n' "$answer" "$status" >>"$GITHUB_OUTPUT"
