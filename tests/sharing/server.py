"""The part of the Hugging Face Hub's HTTP API that downloads and commits use, on loopback."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_tokenOfTheTests"
OWNER = "ann"  # The only name that the token may write under.


@dataclass
class Repository:
    private: bool = False
    gated: bool = False
    commits: dict = field(default_factory=dict)  # Hash to files, oldest first.

    @property
    def head(self):
        return next(reversed(self.commits), None)

    @property
    def files(self):
        return self.commits.get(self.head, {})

    def commit(self, files):
        files = self.files | files
        self.commits[hashlib.sha1(repr((self.head, files)).encode()).hexdigest()] = files
        return self.head


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.large_files, self.requests = {}, {}, []
        self.broken = False  # Answer with an error that quotes the request's token.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def put(self, name, folder, **changed):
        """Commit a folder's files as they are, as `hf upload` would. `changed` replaces keys of its record."""
        files = {file.name: file.read_bytes() for file in folder.iterdir()}
        if changed:
            files["stickgen.json"] = json.dumps(json.loads(files["stickgen.json"]) | changed).encode()
        return self.repositories.setdefault(name, Repository()).commit(files)

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(f"{self.command} {path}")
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if self.server.broken:
            return self.send(400, {"error": f"Cannot read {TOKEN}"})
        routes = {
            r"/api/repos/create": self.create,
            r"/api/validate-yaml": lambda: self.send(200, {}),
            r"/large/(\w+)": self.store,
            r"/api/models/(?P<name>[^/]+/[^/]+)/preupload/main": self.preupload,
            r"/api/models/(?P<name>[^/]+/[^/]+)/commit/main": self.commit,
            r"/api/models/(?P<name>[^/]+/[^/]+)": self.info,
            r"/(?P<name>[^/]+/[^/]+)\.git/info/lfs/objects/batch": self.batch,
            r"/(?P<name>[^/]+/[^/]+)/resolve/([^/]+)/(.+)": self.resolve,
        }
        for pattern, route in routes.items():
            if found := re.fullmatch(pattern, path):
                if "name" in found.groupdict():
                    self.repository = self.server.repositories.get(found["name"])
                    if not self.repository or (self.repository.private and not self.known):
                        return self.send(404 if self.known else 401, {}, {"X-Error-Code": "RepoNotFound"})
                return route(*found.groups())
        return self.send(404, {})

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def create(self):
        asked = json.loads(self.body)
        if not self.known or asked["organization"] != OWNER:
            return self.send(403 if self.known else 401, {"error": "No right to create a model here"})
        name = f"{OWNER}/{asked['name']}"
        status = 409 if name in self.server.repositories else 200
        private = asked.get("visibility") == "private" or bool(asked.get("private"))
        self.server.repositories.setdefault(name, Repository(private))
        return self.send(status, {"url": f"{self.server.url}/{name}"})

    def info(self, name):
        self.send(200, {"id": name, "private": self.repository.private, "sha": self.repository.head})

    def preupload(self, _):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(".safetensors") else "regular" for path in paths}
        self.send(200, {"files": [{"path": path, "uploadMode": modes[path], "shouldIgnore": False} for path in paths]})

    def batch(self, _):
        objects = [
            one | {"actions": {"upload": {"href": f"{self.server.url}/large/{one['oid']}"}}}
            for one in json.loads(self.body)["objects"]
        ]
        self.send(200, {"transfer": "basic", "objects": objects})

    def store(self, oid):
        self.server.large_files[oid] = self.body
        self.send(200 if hashlib.sha256(self.body).hexdigest() == oid else 400, {})

    def commit(self, name):
        if not self.known:
            return self.send(401, {})
        _, *entries = (json.loads(line)["value"] for line in self.body.splitlines())
        large = self.server.large_files
        head = self.repository.commit(
            {one["path"]: large[one["oid"]] if "oid" in one else base64.b64decode(one["content"]) for one in entries}
        )
        return self.send(200, {"commitUrl": f"{self.server.url}/{name}/commit/{head}", "commitOid": head})

    def resolve(self, _, revision, file):
        commit = self.repository.head if revision == "main" else revision
        if self.repository.gated:
            return self.send(403, {}, {"X-Error-Code": "GatedRepo"})
        if commit not in self.repository.commits:
            return self.send(404, {}, {"X-Error-Code": "RevisionNotFound"})
        if (content := self.repository.commits[commit].get(file)) is None:
            return self.send(404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        return self.send(200, content, {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(content).hexdigest()}"'})

    def send(self, status, content, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for key, value in {"Content-Length": len(body), "Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
