"""A Docker build context."""

import json
import re
import shlex

from reprorun.render.describe import labels
from reprorun.render.describe.environment import notable_drift, platforms
from reprorun.render.export.portable import Image, Portable, checked_command, template
from reprorun.render.formats import markdown
from reprorun.render.page import Block, Code, Line, Page, Paragraph, Span, items, section
from reprorun.render.text import listing

_CHECKER = "/opt/check.py"
_LIMITS = 'ulimit -S -s 8192 && ulimit -S -c 0 && exec "$@"'
_ENVIRONMENT = {
    "HOME": "/home/repro",
    "USER": "repro",
    "LOGNAME": "repro",
    "LANG": "C.UTF-8",
    "VIRTUAL_ENV": "/opt/venv",
}
_PLATFORMS = {"x86_64": "linux/amd64", "aarch64": "linux/arm64"}
_CERTIFICATES = "Put a proxy's CA certificates here, as NAME.crt. Only the build trusts them.\n"


def lay_out(cell: Portable, image: Image) -> dict[str, bytes]:
    """By relative path. The wheels of `image.carried` belong in wheels/."""
    texts = {
        "Dockerfile": _dockerfile(cell, image),
        "README.md": markdown.lay_out(_readme(cell, image)),
        "requirements.txt": _lock(image),
        "certs/README.txt": _CERTIFICATES,
        "setup/install.sh": template("install.sh"),
    }
    for name, packages in image.conda.items():
        texts[f"setup/{name}.sha256"] = "".join(f"{sha256}  {path}\n" for path, sha256 in packages.items())
    if image.carried:
        texts["setup/unpack.py"] = template("unpack.py.in")
    if cell.options.check:
        texts["setup/check.py"] = template("check.py.in")
    own = {f"files/{name}": content for name, content in cell.files.items()} or {"files/.keep": b""}
    return {name: text.encode() for name, text in texts.items()} | own


def _lock(image: Image) -> str:
    lines = [f"{each.name}=={each.version} --hash=sha256:{each.sha256}" for each in image.public]
    lines += [f"./wheels/{each.filename} --hash=sha256:{each.sha256}" for each in image.carried]
    return "\n".join(["# Complete as it stands: install it with --no-deps.", *lines, ""])


def _dockerfile(cell: Portable, image: Image) -> str:
    env = _ENVIRONMENT | cell.env
    env["PATH"] = f"/opt/venv/bin:{env.get('PATH', '/usr/local/bin:/usr/bin:/bin')}"
    # ENV cannot hold a line break, and sh drops a name with a dot.
    plain = {name: value for name, value in env.items() if value.isprintable() and name.isidentifier()}
    others = [f"{name}={value}" for name, value in env.items() if name not in plain]
    quoted = (name + '="' + re.sub(r'["$\\]', r"\\\g<0>", value) + '"' for name, value in plain.items())
    entrypoint = ["/usr/bin/tini", "--", "/bin/sh", "-c", _LIMITS, "sh"]
    return template(
        "Dockerfile.in",
        base=image.base,
        system=image.system,
        apt=" ".join(("tini", *cell.options.apt)),
        channel=image.channel,
        checker=f"COPY setup/check.py {_CHECKER}\n" if cell.options.check else "",
        env="ENV " + " \\\n    ".join(quoted),
        entrypoint=json.dumps(entrypoint + (["/usr/bin/env", *others] if others else [])),
        command=json.dumps(checked_command(cell, _CHECKER)),
    )


def _commands(cell: Portable) -> str:
    options, platform = cell.options, cell.result.platform
    build = ["--platform", _PLATFORMS[platform.architecture]] if platform else []
    run = [
        *([] if options.network else ["--network", "none"]),
        *(f"--{flag}={options.memory >> 20}m" for flag in ("memory", "memory-swap") if options.memory),
        *(["--gpus", "all"] if options.gpus else []),
        *(f"--env={name}" for name in cell.withheld),
    ]
    commands = (["build", *build, "--tag", "repro", "."], ["run", "--rm", "--shm-size", "2g", *run, "repro"])
    return "\n".join(shlex.join(["docker", *words]) for words in commands)


def _expected(cell: Portable) -> list[Line]:
    result, options = cell.result, cell.options
    lines: list[Line] = [["The failure: ", Span(result.signature, "code")]] if result.signature else []
    if result.outcome == "timeout":
        lines.append([f"It was still running after {options.timeout:g} s. Ctrl-C ends it."])
    if options.expect:
        lines.append(["The bug shows as output that matches ", Span(options.expect, "code"), "."])
    if options.check:
        lines.append(["The exit status is 1 when ", Span(options.check, "code"), " is false at the end."])
    if cell.withheld:
        lines.append([f"Set {listing(cell.withheld)} yourself: secrets are not in this folder."])
    if cell.engine != "docker":
        lines.append(["It ran on a host's own system libraries, which may differ from the base image's."])
    return lines


def _readme(cell: Portable, image: Image) -> Page:
    def line(name: str, text: str) -> Line:
        return [Span(name, "code"), f": {text}"]

    contents = [
        line("files/", "the script and its files"),
        line("requirements.txt", "every package, with its hash"),
        *([line("wheels/", "packages that the public index has no wheel of")] if image.carried else []),
        line("setup/", "the interpreter's conda-forge packages, with their hashes, and the installer"),
    ]
    building = [
        line("--build-arg BASE=IMAGE", f"a Debian or Ubuntu image in place of {image.base}"),
        line("--build-arg INDEX_URL=URL", "a mirror of the package index"),
        line("--build-arg CONDA_CHANNEL=URL", "a mirror of conda-forge"),
        line("--build-arg https_proxy=URL", "a proxy; for one on this machine, add --network host"),
        line("certs/NAME.crt", "a CA certificate for the build to trust"),
    ]
    blocks: list[Block] = [
        Code(_commands(cell), kind="verbatim"),
        *items(_expected(cell)),
        *platforms([cell.result]),
        Paragraph(["The script and its packages may be a stranger's code, so run them in the container."]),
        *section("Changed from the reported environment", notable_drift([cell.result])),
        *section("In this folder", items(contents)),
        *section("Behind a proxy or mirror", items(building)),
    ]
    verdict: Line = [f"Python {cell.result.python}: ", labels.outcome_span(cell.result)]
    return Page(shlex.join(cell.command), [f"cell {cell.result.number}"], verdict, "plain", None, blocks)
