"""A Jupyter notebook as a script, and as the text that is left to read."""

import re

import msgspec

from reprorun.errors import InputError
from reprorun.intake.scripts.filenames import safe_name
from reprorun.intake.scripts.transcripts import Input, as_script

_Text = str | list[str]


class _Output(msgspec.Struct):
    text: _Text = ""
    data: dict[str, object] = {}
    ename: str | None = None
    evalue: str = ""


class _Cell(msgspec.Struct):
    cell_type: str
    source: _Text = ""
    outputs: list[_Output] = []


class _Language(msgspec.Struct):
    version: str = ""


class _Metadata(msgspec.Struct):
    language_info: _Language | None = None


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata | None = None


def is_notebook(text: str) -> bool:
    return bool(re.match(r'\s*\{\s*"(?:cells|metadata|nbformat)', text)) and '"cell_type"' in text


def read_notebook(text: str) -> tuple[dict[str, str], str, str]:
    """The files that its cells write, its script, and its prose, commands and outputs as Markdown."""
    try:
        notebook = msgspec.json.decode(text.encode(errors="replace"), type=_Notebook)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"the notebook is damaged or older than format 4 ({error}): save it again") from None
    language = notebook.metadata and notebook.metadata.language_info
    parts = [f"Python version: {language.version}"] if language else []
    files, inputs = {}, []
    for cell in notebook.cells:
        source = "".join(cell.source).replace("\r\n", "\n")
        if cell.cell_type != "code":
            parts.append(source)
        elif written := re.match(r"%%(?:write)?file +([\w./-]*\w) *\n", source):
            files[safe_name(written[1])] = source[written.end() :]
        else:
            raised = next((output.ename for output in cell.outputs if output.ename), None)
            inputs.append(Input(source.split("\n"), ipython=True, raised=raised))
            commands = re.findall(
                r"(?m)^[ \t]*[!%]?((?:\S+ -m |uv )?(?:pip|conda|mamba)\d? (?:.*\\\n)*.*)", source
            )
            shown = [*(f"$ {command}" for command in commands), *map(_shown, cell.outputs)]
            asked = [source.rpartition("\n")[2]] if "__version__" in source else []
            parts.append("\n".join(["``````", *asked, *shown, "``````"]))
    return files, as_script(inputs), "\n\n".join(parts)


def _shown(output: _Output) -> str:
    if output.ename:
        return f"Traceback (most recent call last):\n  File\n{output.ename}: {output.evalue}"
    plain = output.data.get("text/plain", "")
    return ("".join(output.text) + "".join(map(str, plain if isinstance(plain, list) else [plain]))).rstrip(
        "\n"
    )
