"""Checks that each test, file of tests and proof that the test plan names exists."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PLAN = Path("docs/evidence/test-plan.md")
FOLDERS = ["cli/tests", "sim/examples", "testbench/proofs", "testbench/tests"]


def known_names() -> set[str]:
    """Each test's name, and each file of tests or proof, alone and behind its folder."""
    names = set()
    for file in (file for folder in FOLDERS for file in (ROOT / folder).rglob("*.*")):
        if file.suffix == ".sv":
            names.add(file.name)
        elif file.suffix == ".rs":
            source = file.read_text(encoding="utf-8")
            if tests := re.findall(r"#\[test\]\s+(?:#.*\s+)*fn (\w+)", source):
                names.update(tests, [f"{file.parent.name}/{file.name}"])
    return names


def main() -> int:
    known, faults = known_names(), 0
    lines = (ROOT / PLAN).read_text(encoding="utf-8").splitlines()
    for number, line in enumerate(lines, start=1):
        held_by = line.split("|")[2] if line.startswith("|") else ""
        for name in re.findall(r"`([\w./]+)`", held_by):
            if name not in known:
                print(f"{PLAN}:{number}: there is no test or proof `{name}`", file=sys.stderr)
                faults += 1
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
