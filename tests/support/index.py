"""A real package index on loopback, holding wheels and source archives that tests make."""

import base64
import hashlib
import html
import io
import json
import os
import re
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# An in-tree backend, so that a build needs no tool from another index. SETUP runs first, as a setup.py would.
_BACKEND = """
import os, shutil
def build_wheel(folder, config_settings=None, metadata_directory=None):
    exec(open("SETUP").read(), {})
    name, = [name for name in os.listdir(".") if name.endswith(".whl")]
    shutil.copy(name, folder)
    return name
"""


def make_wheel(name, version, files=None, requires=(), tag="py3-none-any", python=None, scripts=None):
    """Returns its file name and bytes. By default it holds one module, with a __version__."""
    module = re.sub(r"[-.]", "_", name)
    info = f"{module}-{version}.dist-info"
    headers = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    headers += [f"Requires-Python: {python}"] if python else []
    headers += [f"Requires-Dist: {line}" for line in requires]
    members = {
        **({f"{module}/__init__.py": f"__version__ = {version!r}\n"} if files is None else files),
        f"{info}/METADATA": "\n".join(headers) + "\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    if scripts:
        members[f"{info}/entry_points.txt"] = "[console_scripts]\n" + "".join(
            f"{k} = {v}\n" for k, v in scripts.items()
        )
    members[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*members, f"{info}/RECORD"])
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as wheel:
        for path, content in members.items():
            wheel.writestr(zipfile.ZipInfo(path), content)
    return f"{module}-{version}-{tag}.whl", data.getvalue()


def make_sdist(name, version, setup="", build_requires=(), members=None, **wheel):
    """A source archive that runs `setup` and then yields the wheel, unless `members` say otherwise."""
    system = f'[build-system]\nrequires = {json.dumps(list(build_requires))}\nbuild-backend = "backend"\n'
    if members is None:
        members = {
            "pyproject.toml": system + 'backend-path = ["."]\n',
            "backend.py": _BACKEND,
            "SETUP": setup,
        }
        members |= dict([make_wheel(name, version, **wheel)])
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for path, content in members.items():
            raw = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(f"{name}-{version}/{path}")
            member.size, member.mtime = len(raw), 1_600_000_000
            tar.addfile(member, io.BytesIO(raw))
    return f"{name}-{version}.tar.gz", data.getvalue()


class LocalIndex:
    """`requests` logs each path with its Authorization header. `fault(handler)` may answer in the index's place."""

    def __init__(self, password=None, as_html=False, tls=None):
        self.projects, self.files, self.requests = {}, {}, []
        self.password, self.as_html, self.fault = password, as_html, None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"index": self}))
        self._server.handle_error = lambda *_: None  # clients that hang up
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        # The random part keeps answers that were remembered for an earlier server on this port apart.
        self.base = (
            f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}/{os.urandom(4).hex()}"
        )
        self.url = f"{self.base}/simple"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add(self, name, filename, data, day="2020-01-01", yanked=False, python=None, size=None):
        self.files[filename] = data
        self.projects.setdefault(name, []).append(
            {
                "filename": filename,
                "url": f"../../files/{filename}",
                "hashes": {"sha256": hashlib.sha256(data).hexdigest()},
                "requires-python": python,
                "upload-time": f"{day}T12:00:00Z",
                "yanked": yanked,
                "size": size or len(data),
            }
        )
        return f"{self.base}/files/{filename}"

    def wheel(self, name, version, *, day="2020-01-01", yanked=False, size=None, **wheel):
        return self.add(name, *make_wheel(name, version, **wheel), day, yanked, wheel.get("python"), size)

    def sdist(self, name, version, *, day="2020-01-01", **sdist):
        return self.add(name, *make_sdist(name, version, **sdist), day, python=sdist.get("python"))

    def downloads(self):
        return [path.rpartition("/")[2] for path, _ in self.requests if path.endswith((".whl", ".tar.gz"))]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        index, authorization = self.index, self.headers.get("Authorization")
        index.requests.append((self.path, authorization))
        name = self.path.rstrip("/").rpartition("/")[2].replace("%2B", "+")
        if index.fault and index.fault(self):
            return
        if (
            index.password
            and authorization != f"Basic {base64.b64encode(f'user:{index.password}'.encode()).decode()}"
        ):
            self.answer(401)
        elif "/simple/" in self.path and name in index.projects:
            self._page(index.projects[name])
        elif "/files/" in self.path and name in index.files:
            self.answer(200, index.files[name])
        elif name.endswith(".whl.metadata") and name[:-9] in index.files and not index.as_html:
            with zipfile.ZipFile(io.BytesIO(index.files[name[:-9]])) as wheel:
                self.answer(200, wheel.read(next(n for n in wheel.namelist() if n.endswith("/METADATA"))))
        else:
            self.answer(404)

    def _page(self, files):
        if not self.index.as_html:
            body = json.dumps({"meta": {"api-version": "1.1"}, "files": files})
            self.answer(200, body.encode(), {"Content-Type": "application/vnd.pypi.simple.v1+json"})
            return
        links = (
            f'<a href="{file["url"]}#sha256={file["hashes"]["sha256"]}" {"data-yanked" * file["yanked"]} '
            f'data-requires-python="{html.escape(file["requires-python"] or "")}">{file["filename"]}</a>'
            for file in files
        )
        self.answer(
            200, f"<html><body>{''.join(links)}</body></html>".encode(), {"Content-Type": "text/html"}
        )

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
