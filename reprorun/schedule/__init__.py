"""Files that start `reprorun nightly` every day. The generators are pure; `write_files` saves them."""

from reprorun.schedule.files import write_files
from reprorun.schedule.github import github_workflow
from reprorun.schedule.local import LocalJob, crontab_line, systemd_units

__all__ = ["LocalJob", "crontab_line", "github_workflow", "systemd_units", "write_files"]
