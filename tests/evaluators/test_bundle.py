import pytest

from evalsmith.errors import BadInput
from evalsmith.evaluators.adapt.python.bundle import bundle

LIBRARY = '''"""A library."""
import re, json
from collections import Counter, deque

# Words that give it away.
WORDS = {"sorry"}
WORDS.add("cannot")
UNUSED = json.dumps(1)

def text():
    return "a function that a local variable is named after"

def words(answer):  # lower case
    return Counter(re.findall("[a-z]+", answer))

from .library import words, WORDS
from collections import OrderedDict
import re

def entry(answer):
    text = OrderedDict(words(answer))
    return WORDS & set(text)

print(entry("sorry"))
if __name__ == "__main__":
    WORDS = None
'''


def test_a_function_comes_with_just_what_it_needs():
    assert bundle(LIBRARY, "entry") == (
        """import re
from collections import Counter, OrderedDict

# Words that give it away.
WORDS = {"sorry"}
WORDS.add("cannot")


def words(answer):  # lower case
    return Counter(re.findall("[a-z]+", answer))


def entry(answer):
    text = OrderedDict(words(answer))
    return WORDS & set(text)
"""
    )


def test_bundling_twice_changes_nothing():
    assert bundle(bundle(LIBRARY, "entry"), "entry") == bundle(LIBRARY, "entry")


@pytest.mark.parametrize(
    "source",
    [
        "T = {}\nfor k in 'ab':\n    T[k] = 1\ndef entry(): return len(T)",
        "T = []\ndef add(f): T.append(f)\n@add\ndef a(): pass\n@add\ndef b(): pass\ndef entry(): return len(T)",
        "def load():\n    global N\n    N = 2\nload()\ndef entry(): return N",
        "A = 1; B = 1; C = 1 / 0\ndef entry(): return A + B",
        "try:\n    from math import nope as f\nexcept ImportError:\n    f = abs\ndef entry(): return f(-2)",
        "class Base: n = 2\nclass Kind(Base): pass\ndef entry(): return Kind.n",
        "import os.path\nfrom math import *\ndef entry(): return os and floor(2.5)",
        "S = '\x0c\u2028'\nN = 1\nN += 1\ndef entry(n=N): return S and n",
    ],
)
def test_the_bundle_behaves_as_the_file_does(source):
    names = {}
    exec(bundle(source, "entry"), names)
    assert names["entry"]() == 2


def test_a_missing_function_is_named():
    with pytest.raises(BadInput, match="no function named other"):
        bundle(LIBRARY, "other")
