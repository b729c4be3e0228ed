"""Places and routes each core of timing.csv on the ECP5, and holds it to its floor and ceiling."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LIMITS = Path(__file__).parent.parent / "timing.csv"


def holds(edm: str, row: dict[str, str]) -> bool:
    """Fits one row with seed 1, and prints how it stands."""
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
        print(*row["settings"].split(), sep="\n", file=config, flush=True)
        options = ["--config", config.name, "--device", "ecp5", "--require", row["floor_mhz"]]
        # `switch/native.reduction0` names one instance of a core.
        core, _, block = row["core"].partition("/")
        options += ["--block", block] if block else []
        run = subprocess.run([edm, "fit", core, *options, "--json"], capture_output=True, text=True)
    if not run.stdout:
        print(f"{row['name']}: FAILED\n{run.stderr}", flush=True)
        return False
    fit = json.loads(run.stdout)
    is_good = run.returncode == 0 and fit["lut4s"] <= int(row["ceiling_lut4"])
    print(
        f"{row['name']}: {fit['fmax_mhz']:.1f} MHz (floor {row['floor_mhz']}),",
        f"{fit['lut4s']} LUT4s (ceiling {row['ceiling_lut4']}), {fit['flip_flops']} flip-flops:",
        "ok" if is_good else f"FAILED\n{run.stderr}",
        flush=True,
    )
    return is_good


def main() -> int:
    with LIMITS.open(newline="") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edm", help="the `edm` binary")
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(rows)}; all by default")
    parser.add_argument("--jobs", type=int, default=2, help="cores to fit at once")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in rows]:
        parser.error(f"{LIMITS.name} has no row `{unknown[0]}`")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = pool.map(lambda name: holds(arguments.edm, rows[name]), arguments.names or rows)
        return int(not all(list(verdicts)))


if __name__ == "__main__":
    sys.exit(main())
