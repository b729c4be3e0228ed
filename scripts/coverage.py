"""Adds up the counts that Verilated cores left under EDM_COVERAGE, and lists the holes.

Any run on that engine leaves its counts there, if the variable names a folder.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

LEAST_LINE_COVERAGE = 0.95


def counts(folder: Path) -> Counter[tuple[str, int, str]]:
    """How often each point was hit in any instance, by its kind, its line and its name."""
    hits: Counter[tuple[str, int, str]] = Counter()
    for file in folder.glob("*.dat"):
        for keys, count in re.findall(r"(?m)^C '(.*)' (\d+)$", file.read_text(encoding="utf-8")):
            point = dict(pair.split("\x02") for pair in keys.split("\x01")[1:])
            kind = "toggle" if point["page"].startswith("v_toggle") else "line"
            hits[kind, int(point["l"]), point["n"] + " " + point["o"]] += int(count)
    return hits


def report(folder: Path) -> bool:
    """Prints a core's coverage, and writes its holes beside its Verilog."""
    hits, source = counts(folder), (folder / "core.v").read_text(encoding="utf-8").splitlines()
    shares = {}
    for kind in ["line", "toggle"]:
        points = sorted(point for point in hits if point[0] == kind)
        holes = [
            f"core.v:{line}: {name.split()[-1]}: {source[line - 1].strip()}\n"
            for _, line, name in points
            if not hits[kind, line, name]
        ]
        listing = folder / f"{kind}-holes.txt"
        listing.write_text("".join(holes), encoding="utf-8")
        shares[kind] = 1 - len(holes) / len(points)
        print(f"{shares[kind]:.1%} of {len(points):,} {kind} points; the rest are in {listing}")
    return shares["line"] >= LEAST_LINE_COVERAGE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the value of EDM_COVERAGE")
    cores = sorted({file.parent for file in parser.parse_args().folder.glob("*/*.dat")})
    if not cores:
        parser.error("no core has left its counts there")
    if all([report(core) for core in cores]):
        return 0
    print(f"Line coverage is under {LEAST_LINE_COVERAGE:.0%}.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
