"""What no scheduler's file may hold."""

import re
from collections.abc import Iterable, Mapping

from reprorun.errors import InputError

DEFAULT_NAME = "reprorun-nightly"
URL_PASSWORD = re.compile(r"://[^/\s@]*:[^/\s]*@|https?://[^/\s]*@", re.IGNORECASE)
SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD", re.IGNORECASE)


def check_schedule(name: str, env: Mapping[str, str], words: Iterable[str]) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise InputError(f"The schedule's name {name!a} must be up to 100 letters, digits, '.', '_' or '-'.")
    for variable, value in env.items():
        if not (variable.isascii() and variable.isidentifier()):
            raise InputError(f"{variable!a} is not the name of an environment variable.")
        if SECRET_NAME.search(variable) or URL_PASSWORD.search(value):
            raise InputError(f"{variable} holds a credential, which is never written into a schedule.")
    for word in (*words, *env.values()):
        if URL_PASSWORD.search(word):
            raise InputError("A URL holds a credential, which is never written into a schedule.")
        if re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", word):
            raise InputError(
                f"{word!a} has a control or undecodable character, which a schedule cannot hold."
            )
