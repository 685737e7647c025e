import pytest

from reprorun.triage.failures import read_failure


@pytest.mark.parametrize(
    ("line", "code", "outcome"),
    [
        ("##[error]Process completed with exit code 1.", 1, "fail"),
        ("RuntimeError: Command podman exec 0a1b2c3d4e5f run failed with exit code 134", 134, "abort"),
        (
            "subprocess.CalledProcessError: Command '['x']' returned non-zero exit status -11.",
            139,
            "segfault",
        ),
        ("2025-03-01T01:02:03.456Z ##[error]Process completed with exit code 137.", 137, "signal"),
        ("The process '/bin/sh' failed with exit code 124", 124, "timeout"),
        ("Process completed with exit code -1073741819.", 0xC0000005, "segfault"),
        ("Process completed with exit code 0xC0000409", 0xC0000409, "abort"),
    ],
)
def test_exit_codes_are_decoded(line, code, outcome):
    failure = read_failure(line, "failure")
    assert (failure.signature, failure.exit_code, failure.outcome) == (f"exit code {code}", code, outcome)


@pytest.mark.parametrize(
    ("line", "outcome", "kind"),
    [
        ("src/shop.py:3:1: E402 module level import not at top of file", "fail", "lint"),
        ("PermissionError: [Errno 13] Permission denied: '/data'", "fail", "permission"),
        ("Fatal Python error: Segmentation fault", "segfault", "other"),
        ("torch.OutOfMemoryError: CUDA out of memory.", "oom", "other"),
        ("The action 'Test' has timed out after 30 minutes.", "timeout", "other"),
        ("AssertionError: expected exit code 139", "fail", "other"),
    ],
)
def test_other_lines_keep_their_words(line, outcome, kind):
    failure = read_failure(line, "failure")
    assert (failure.signature, failure.outcome, failure.kind) == (line, outcome, kind)


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("no container 0a1b2c3d4e5f", "no container ffe0912ab3c4", True),
        ("<Pool at 0x7f00aa10> lost pid 41 in 1.25s", "<Pool at 0x7f99bb20> lost pid 977 in 10.5s", True),
        ("no /tmp/tmpab_3xyzq/f in run 9912345678", "no /tmp/tmp0k2mmmzr/f in run 9912345999", True),
        ("\x1b[31mFAILED\x1b[0m test_a", "FAILED test_a", True),
        ("FAILED test_a[1]", "FAILED test_a[2]", False),
        ("HTTP Error 404", "HTTP Error 503", False),
    ],
)
def test_only_ids_are_masked(first, second, alike):
    assert (read_failure(first, "") == read_failure(second, "")) is alike


def test_a_job_without_a_line_is_known_by_its_conclusion():
    failure = read_failure("", "timed_out")
    assert (failure.signature, failure.outcome) == ("no failure line (timed_out)", "timeout")
