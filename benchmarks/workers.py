"""Eight workers beside one, as whole processes, against a local server with a fixed delay.

python benchmarks/workers.py
"""

from __future__ import annotations

from harness import BENCH, chat_server, scratch, timed

DELAY_S = 0.25


def main() -> None:
    with scratch() as folder, chat_server(DELAY_S) as address:
        timed(BENCH, "data", "prepare", "--suite", "demo")
        command = "run --suite demo --system chat --set model=slow --set".split()  # noqa: SIM905
        command.append(f"base_url={address}")
        one, eight = (
            timed(BENCH, *command, "--workers", n, "-o", folder / f"{n}.jsonl").seconds
            for n in (1, 8)
        )
    print(f"1 worker: {one:.1f} s; 8 workers: {eight:.1f} s; {one / eight:.1f} times as fast")


if __name__ == "__main__":
    main()
