import json

import pytest

from evalsmith.common.json_pieces import json_pieces


@pytest.mark.parametrize("count", [0, 1, 1000, 2001])
def test_an_iterator_is_written_as_its_list_would_be(count):
    rows = [{"n": number, "text": "é"} for number in range(count)]
    pieces = json_pieces({"before": [1], "rows": iter(rows), "after": None})
    assert "".join(pieces) == json.dumps({"before": [1], "rows": rows, "after": None}) + "\n"
