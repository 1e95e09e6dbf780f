"""What was guessed or left unread in one log. Each note goes on from "In FILE, "."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ...common.display import counted, first_few
from ..masking import mask

_MOST_NAMED = 8
_LONGEST_NAME = 40


class LogNotes:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._names: dict[str, dict[str, None]] = defaultdict(dict)

    def count(self, sentence: str, noun: str, times: int = 1) -> None:
        """The `{}` in the sentence becomes the total, such as "3 rows"."""
        if times:
            self._counts[sentence, noun] += times

    def name(self, sentence: str, name: str) -> None:
        """The `{}` in the sentence becomes a list of the names. They come from the file, so they are masked."""
        self._names[sentence][name] = None

    def has_named(self, name: str) -> bool:
        return any(name in names for names in self._names.values())

    def __iter__(self) -> Iterator[str]:
        for sentence, names in self._names.items():
            quoted = [f'"{mask(name)[:_LONGEST_NAME]}"' for name in names]
            yield sentence.replace("{}", ", ".join(first_few(quoted, _MOST_NAMED)))
        for (sentence, noun), total in self._counts.items():
            yield sentence.replace("{}", counted(total, noun))
