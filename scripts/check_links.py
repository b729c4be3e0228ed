"""Checks that each relative link in the project's Markdown leads to a file, and to a heading."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def prose(page: Path) -> str:
    """The page with its blocks of code blanked, line for line."""
    text = page.read_text(encoding="utf-8")
    return re.sub(r"(?s)```.*?```", lambda code: "\n" * code[0].count("\n"), text)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    faults = []
    for number, line in enumerate(prose(page).splitlines(), start=1):
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", line):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                faults.append(f"{page.relative_to(ROOT)}:{number}: `{link}` leads nowhere")
    return faults


def main() -> int:
    pages = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
    faults = [fault for page in pages for fault in broken_links(page)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
