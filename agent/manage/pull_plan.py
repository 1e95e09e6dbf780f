"""What `pull` would write into a folder, which may hold a person's own files already."""

from dataclasses import dataclass, field
from pathlib import Path

from ..common import yaml_list, yaml_text
from ..common.files import read_text, write_whole
from ..common.records import Data
from ..evaluators import files
from ..evaluators.rules_file import RuleEntry


class Unexpressed(Data):
    name: str
    target: str | None = None
    why: str


@dataclass
class PullPlan:
    folder: Path
    texts: dict[Path, str] = field(default_factory=dict)
    """Of the evaluator files to write."""
    added: list[RuleEntry] = field(default_factory=list)
    replaced: dict[int, RuleEntry] = field(default_factory=dict)
    """By position in `rules.yaml`."""
    unexpressed: list[Unexpressed] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def rules_path(self) -> Path:
        return self.folder / "rules.yaml"

    @property
    def outputs(self) -> dict[Path, str]:
        """`rules.yaml` is last, so that it never names a file that is not there yet."""
        is_new = not self.rules_path.exists()
        if not (is_new or self.added or self.replaced):
            return self.texts
        text = yaml_text.FORMAT_LINE if is_new else read_text(self.rules_path)
        replaced = {position: entry.model_dump(exclude_none=True) for position, entry in self.replaced.items()}
        added = [entry.model_dump(exclude_none=True) for entry in self.added]
        return self.texts | {self.rules_path: yaml_list.edited(text, self.rules_path, replaced, added)}

    @property
    def overwritten(self) -> list[Path]:
        """Files that would lose some of their text. Adding an entry loses none."""
        return [path for path in self.texts if path.exists()] + ([self.rules_path] if self.replaced else [])

    def write(self, root: Path) -> list[Path]:
        """Gives the copies of what was overwritten."""
        outputs = self.outputs
        copies = [files.set_aside(root, path, path.read_bytes()) for path in self.overwritten]
        for path, text in outputs.items():
            write_whole(path, text)
        return copies
