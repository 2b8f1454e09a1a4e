"""What the fuzzers of files and stores share: the loop over seeds, and damage to bytes."""

import argparse
import random
import tempfile
import time
from pathlib import Path


def damage(rng, data, pieces):
    """`data` after a few random cuts, flips and insertions of `pieces`."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data) + 1)
        action = rng.random()
        if action < 0.5:
            data[at : at + rng.randrange(3)] = rng.choice(pieces)
        elif action < 0.7:
            del data[at : at + rng.choice([1, 1, 2, 9])]
        elif action < 0.95:
            data[at : at + 1] = rng.randbytes(1)
        else:
            del data[at:]
    return bytes(data)


def main(try_once):
    """Calls `try_once(rng, folder)` with successive seeds until it has had its processor time."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    seed, failures = options.seed, 0
    while time.process_time() < options.seconds and failures < 10:
        with tempfile.TemporaryDirectory() as folder:
            try:
                try_once(random.Random(seed), Path(folder))
            except KeyboardInterrupt:
                break
            # A Rust panic is no Exception.
            except BaseException as error:
                failures += 1
                print(f"seed {seed}: {error!r:.900}", flush=True)
        seed += 1
    print(f"{seed - options.seed:,} cases, {failures} failures, {time.process_time():.0f} s")
    raise SystemExit(failures > 0)
