import json
import shlex
import subprocess

from reprorun.triage import as_document, as_text, triage

VALUE = "$(echo no) `echo no` it's; *"
CRASH = {
    "name": "sim\x1b]0;title\x07\nforged\u202e\ud800 (3.11, 12.4)",
    "failure_lines": ["Process completed with exit code 139."],
    "failure_context": ["+ apt-get install -y libgl1", f"+ export {shlex.quote('MODE=' + VALUE)}"],
}
GROUPS = triage(json.dumps({"FLAKY": [CRASH]}))
OPTIONS = ["--py", "3.11", "--env", f"MODE={VALUE}", "--apt", "libgl1"]


def test_the_document():
    document = json.loads(json.dumps(as_document(GROUPS)))
    (group,) = document["groups"]
    assert (document["schema"], group["signature"], group["outcome"]) == (1, "exit code 139", "segfault")
    assert (group["jobs"], group["details"][0]["options"]) == ([CRASH["name"]], OPTIONS)


def test_control_characters_are_spelled_out():
    assert as_text(GROUPS).splitlines()[:5] == [
        "1 failed job in 1 group",
        "",
        "1 job, segfault: exit code 139 (SIGSEGV)",
        "  Python 3.11; CUDA 12.4",
        r"  - sim\x1b]0;title\x07 forged\u202e\ud800 (3.11, 12.4) [FLAKY]",
    ]


def test_a_shell_reads_the_options_as_they_were():
    script = 'reprorun() { printf "%s\\n" "$@"; }\n' + as_text(GROUPS).splitlines()[-1]
    assert subprocess.check_output(["sh", "-c", script], text=True).splitlines() == [
        "matrix",
        "SCRIPT",
        *OPTIONS,
    ]


def test_no_failures():
    groups = triage('{"FAILED": [], "FLAKY": []}')
    assert (as_text(groups), as_document(groups)) == ("No failed jobs.\n", {"schema": 1, "groups": []})
