"""`bench score` beside `peer.py`, with a warm cache, and from 100 to 1,000 submissions.

python benchmarks/board.py SOURCES [peer] [site] [scale]
"""

from __future__ import annotations

import json
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from signal import SIGCONT, SIGSTOP
from statistics import median_high
from subprocess import PIPE, Popen, TimeoutExpired
from urllib.parse import urlsplit

from harness import BENCH, Submissions, Timed, scratch, size_of, timed
from playwright.sync_api import Route, sync_playwright

TURN_SECONDS = 20


def cold(folder: Path, *command: object) -> Timed:
    shutil.rmtree(folder / "cache/scores", ignore_errors=True)
    return timed(BENCH, *command)


def write_references(made: Submissions, folder: Path) -> None:
    folder.mkdir()
    for key, _ in made.tasks:
        rows = [
            {"id": q.id, "episode": number, "question": q.text, "facts": len(q.facts)}
            | {"answers": list(map(str, q.answers))}
            for number, episode in enumerate(key.episodes)
            for q in episode
        ]
        (folder / key.task).write_text("\n".join(map(json.dumps, rows)))


def taking_turns(
    peer: Sequence[str | Path], ours: Callable[[], Timed]
) -> tuple[float, bytes, list[Timed]]:
    """The peer's seconds and output, and our runs.

    A shared machine's speed drifts by a quarter within minutes. So the peer is paused every
    `TURN_SECONDS` while we run once, and both meet the same conditions.
    """
    seconds, output, runs = 0.0, b"", []
    with Popen(peer, stdout=PIPE) as process:
        while process.returncode is None:
            start = time.perf_counter()
            with suppress(TimeoutExpired):
                output, _ = process.communicate(timeout=TURN_SECONDS)
            seconds += time.perf_counter() - start
            process.send_signal(SIGSTOP)
            try:
                runs.append(ours())
            finally:
                process.send_signal(SIGCONT)
    if process.returncode:
        sys.exit("The peer failed.")
    return seconds, output, runs


def largest_disagreement(ours: Timed, theirs: bytes) -> float:
    peer = json.loads(theirs)
    return max(
        abs(entry["tasks"][task]["metrics"][metric]["value"] - value)
        for entry in json.loads(ours.output)["boards"][0]["entries"]
        for task, scores in peer[entry["name"]].items()
        for metric, (value, _, _) in scores.items()
    )


def fetched(site: Path, route: str) -> float:
    """The megabytes that Chromium asks for, uncompressed."""
    sizes: list[int] = []

    def serve(request: Route) -> None:
        file = site / urlsplit(request.request.url).path.lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        sizes.append(file.stat().st_size)
        request.fulfill(path=file)

    with sync_playwright() as browsers:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        page = browsers.chromium.launch(executable_path=program).new_page()
        page.route("**/*", serve)
        # On a slow start, the network falls idle before the theme asks for its search index.
        with page.expect_response("**/search_index.json"):
            page.goto(f"http://localhost/{route}", wait_until="networkidle")
        page.wait_for_timeout(2000)  # The scripts that load last make their own requests.
    return sum(sizes) / 1e6


def main(sources: Path, parts: list[str]) -> None:
    with scratch(sources) as folder:
        made, root, site = Submissions(), folder / "submissions", folder / "site"
        score = "score", root, "--format", "json"
        build = "site", "build", "--submissions", root, "--out", site
        for number in range(100):
            made.write(root, number)

        if "peer" in parts:
            write_references(made, references := folder / "references")
            peer = sys.executable, Path(__file__).with_name("peer.py"), references, root
            seconds, output, runs = taking_turns(peer, lambda: cold(folder, *score))
            ratio = seconds / median_high(runs).seconds
            print(f"peer: {seconds:.1f} s, {ratio:.1f} times as long")
            print(f"largest difference in a score: {largest_disagreement(runs[0], output):.1e}")
        else:
            runs = [cold(folder, *score) for _ in range(3)]

        hundred = median_high(runs)
        print(f"score, 100, cold: {hundred.seconds:.1f} s, {hundred.mebibytes:.0f} MiB, ", end="")
        print("of", *(f"{run.seconds:.1f}" for run in runs))
        added = made.write(root, 100)
        warm = timed(BENCH, *score)
        shutil.rmtree(added)
        print(f"one more: {warm.seconds:.1f} s, {warm.seconds / hundred.seconds:.2f} of a cold run")

        if "site" not in parts and "scale" not in parts:
            return
        small = cold(folder, *build)
        print(f"site, 100, cold: {small.seconds:.1f} s, {size_of(site):.0f} MB written")
        print(f"the board page fetches {fetched(site, 'boards/rebuilt/'):.2f} MB")

        if "scale" in parts:
            for number in range(100, 1000):
                made.write(root, number)
            for label, command, before in (("score", score, hundred), ("site", build, small)):
                large = cold(folder, *command)
                ratio = large.seconds / before.seconds
                print(f"{label}, 1,000, cold: {large.seconds:.1f} s, {ratio:.1f} times, ", end="")
                print(f"{large.mebibytes:.0f} MiB")
            print(f"site, 1,000: {size_of(site):.0f} MB written")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["peer", "scale"])
