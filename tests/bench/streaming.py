"""How long after a model's first token its first word is on a real terminal."""

import json
import os
import pty
import select
import subprocess
import termios
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import median

from support import PROGRAM

from .timing import row

MOST_SECONDS = 0.2
QUESTIONS = 5
THINKING_SECONDS = 0.5
SECONDS_A_WORD = 0.05


def streaming(_):
    """The model goes on for a second after its first word, so a screen that waited for the end would miss the limit."""
    with _slow_model() as model, _terminal(model, "chat", "--project", "shop") as terminal:
        delays = []
        for number in range(QUESTIONS):
            _read_until(terminal, "\x1b[?2004h")  # the prompt turns on bracketed paste
            model.first_word = f"Answer{number}"
            os.write(terminal, b"How many replies are empty?\r")
            if number == 0:
                _read_until(terminal, "read your runs?")
                os.write(terminal, b"yes\r")
            delays.append(_read_until(terminal, model.first_word) - model.first_sent_at)
    for name, delay in (("median", median(delays)), ("worst", max(delays))):
        name, limit = f"first word on a terminal, {name} of {QUESTIONS}", f"the limit, {MOST_SECONDS} s"
        row(name, f"{delay:.3g} s", "", limit, f"{delay / MOST_SECONDS:.2f}", 1, met=delay <= MOST_SECONDS)


def _read_until(terminal, text):
    """Returns when it appeared."""
    shown = b""
    while text.encode() not in shown:
        assert select.select([terminal], [], [], 30)[0], shown.decode(errors="replace")[-2000:]
        shown += os.read(terminal, 65536)
    return time.perf_counter()


@contextmanager
def _terminal(model, *arguments):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (40, 200))
    url = f"http://127.0.0.1:{model.server_port}/v1"
    settings = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "local", "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*PROGRAM, *arguments], env=os.environ | settings, **streams) as program:
        os.close(theirs)
        try:
            yield ours
        finally:
            program.kill()
            os.close(ours)


@contextmanager
def _slow_model():
    with ThreadingHTTPServer(("127.0.0.1", 0), _WordByWord) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


class _WordByWord(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert asked.get("stream"), "The answer was not asked for as a stream."
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        time.sleep(THINKING_SECONDS)
        self.server.first_sent_at = time.perf_counter()
        with suppress(ConnectionError):  # the last answer is not waited for
            for word in [self.server.first_word, *[" and so on"] * 20]:
                choice = {"index": 0, "delta": {"role": "assistant", "content": word}}
                chunk = {"id": "reply", "object": "chat.completion.chunk", "model": asked["model"], "choices": [choice]}
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
                time.sleep(SECONDS_A_WORD)
            self.wfile.write(b"data: [DONE]\n\n")
