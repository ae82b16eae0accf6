"""An OpenAI-style chat server on loopback that answers from a script."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Server:
    url: str = ""
    # The JSON bodies of the chat requests so far, and their headers.
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)


def fenced(code):
    return f"```python\n{code.strip(chr(10))}\n```"


def completion(text, finish_reason="stop", **usage):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
    return {"id": "1", "created": 0, "model": "scripted", "choices": [choice], **({"usage": usage} if usage else {})}


def _response(reply, request):
    if callable(reply):
        return _response(reply(request), request)
    if isinstance(reply, int):
        return reply, {"error": {"message": f"scripted {reply}"}}
    if isinstance(reply, str):
        sent = len(json.dumps(request["messages"]))
        return 200, completion(reply, prompt_tokens=sent // 3, completion_tokens=len(reply) // 3)
    return reply


@contextmanager
def scripted_server(replies, models=("scripted",)):
    """Gives the replies in turn, the last one for ever.

    A reply is the answer's text, an HTTP error's number, (status, JSON body), or a function from the request to one.
    """
    server = Server()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = replies[min(len(server.requests), len(replies) - 1)]
            server.requests.append(request)
            server.headers.append({name.lower(): value for name, value in self.headers.items()})
            self.send(*_response(reply, request))

        def do_GET(self):
            self.send(200, {"object": "list", "data": [{"id": name} for name in models]})

        def send(self, status, payload):
            data = json.dumps(payload).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.handle_error = lambda *_: None  # a client that left
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        server.url = f"http://127.0.0.1:{http.server_port}/v1"
        try:
            yield server
        finally:
            http.shutdown()
