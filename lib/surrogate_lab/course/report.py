"""The page that a run on a user's table leaves for a colleague."""

from collections.abc import Mapping
from html import escape

from surrogate_lab.course.display import Block

PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>
body {{ font: 17px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1em }}
img {{ max-width: 100% }} table {{ border-collapse: collapse; margin-bottom: 1em; font-size: 15px }}
th, td {{ padding: .2em .7em; border-bottom: 1px solid #ddd; text-align: left }}
th {{ white-space: normal }}
</style></head><body><h1>{title}</h1>
{body}
</body></html>
"""


class Report:
    """Sections in the order of their first run. A section that runs again starts afresh."""

    def __init__(self, title: str, settings: Mapping[str, object]) -> None:
        self.title, self.settings = title, settings
        self.summary: list[Block] = []
        self.stale: list[str] = []  # sections that last ran before one above them did
        self._current: dict[str, Block] = {}
        self._sections = {"": self._current}

    def start(self, heading: str) -> None:
        self._current = self._sections[heading] = {}
        headings = list(self._sections)
        place = headings.index(heading)
        # Sections above this one keep their state. Those below it rest on its earlier results.
        self.stale = [h for h in headings[:place] if h in self.stale] + headings[place + 1 :]
        self.summary = []

    def add(self, block: Block, key: str = "") -> None:
        self._current[key or block.html] = block

    def remove(self, key: str) -> None:
        self._current.pop(key, None)

    def page(self) -> bytes:
        """A single HTML file that needs nothing else to show."""
        parts = ["<h2>Summary</h2>", *(b.html for b in self.summary)] if self.summary else []
        stated = "; ".join(f"{name} = {value!r}" for name, value in self.settings.items())
        parts.append(f"<p><small>Settings: {escape(stated)}</small></p>")
        for heading, blocks in self._sections.items():
            if blocks and heading not in self.stale:
                parts += [f"<h2>{escape(heading)}</h2>"] if heading else []
                parts += [block.html for block in blocks.values()]
        return PAGE.format(title=escape(self.title), body="\n".join(parts)).encode()
