"""As much of WebHDFS as a warehouse's check and a metadata file need, in memory."""

import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

from support.scripted_server import ScriptedServer


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _reply(self, status, body=b"", location=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _handle(self):
        files, address = self.server.owner.files, urlsplit(self.path)
        query, path = parse_qs(address.query), unquote(address.path.removeprefix("/webhdfs/v1"))
        [operation], body = query["op"], self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if operation in ("CREATE", "OPEN") and "redirected" not in query:
            self._reply(307, location=f"{self.server.owner.url}{self.path}&redirected=1")
        elif operation == "CREATE":
            files[path] = body
            self._reply(201)
        elif operation == "OPEN" and path in files:
            self._reply(200, files[path])
        elif operation == "OPEN":
            self._reply(404, {"RemoteException": {"exception": "FileNotFoundException"}})
        elif operation == "DELETE":
            self._reply(200, {"boolean": files.pop(path, None) is not None})
        else:
            below = {each.removeprefix(f"{path}/").partition("/")[:2] for each in files if each.startswith(f"{path}/")}
            statuses = [
                {"pathSuffix": name, "type": "DIRECTORY" if slash else "FILE", "length": 1, "modificationTime": 1}
                for name, slash in sorted(below)
                if name > query.get("startafter", [""])[0]
            ]
            listing = {"remainingEntries": 0, "partialListing": {"FileStatuses": {"FileStatus": statuses}}}
            self._reply(200, {"DirectoryListing": listing})

    do_GET = do_PUT = do_DELETE = _handle


class NameNode(ScriptedServer):
    """It is its own data node."""

    def __init__(self, files):
        self.files = files
        super().__init__(_Handler)

    def storage(self):
        return {"name-nodes": [self.url], "data-nodes": [urlsplit(self.url).netloc], "user": "serac"}
