import re
import subprocess

import pytest
from support import PROGRAM


@pytest.fixture
def serve():
    """Starts the real command, and gives its process with the page's address as `url`."""
    started = []

    def start(*arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([*PROGRAM, "review", *arguments, "--json"], text=True, **pipes)
        started.append(process)
        said = ""
        while not (address := re.search(r"http://127\.0\.0\.1:\S+", said)):
            line = process.stderr.readline()
            assert line, said
            said += line
        process.url = address[0]
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()
