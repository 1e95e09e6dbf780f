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
        places = ([f"run {self.run_id}"] if self.run_id else []) + ([f"line {self.line}"] if self.line else [])
        return f"{self.message}{f' ({", ".join(places)})' if places else ''} {self.fix}".strip()
