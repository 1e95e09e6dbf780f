"""What a check has to say about an evaluator."""

from ..common.records import Data


class Remark(Data):
    """A problem or a warning."""

    kind: str
    message: str
    fix: str = ""
    run_id: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        places = [f"{noun} {place}" for noun, place in (("run", self.run_id), ("line", self.line)) if place]
        where = f" ({', '.join(places)})" if places else ""
        return f"{self.message}{where} {self.fix}".strip()
