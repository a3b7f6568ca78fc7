"""python -m benchmarks JOB FILE: print time, ratio, peak memory and quality as a table."""

import argparse
import os
import pkgutil
from pathlib import Path

from benchmarks import jobs
from benchmarks.harness import contenders, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=[job.name for job in pkgutil.iter_modules(jobs.__path__)])
    parser.add_argument("file", type=Path)
    parser.add_argument("--threads", type=int, default=os.process_cpu_count())
    parser.add_argument("--only", default="", help="run the groups whose name contains this")
    options = parser.parse_args()
    for variable in ("POLARS_MAX_THREADS", "RAYON_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ[variable] = str(options.threads)

    print(f"{options.job} on {options.file.name}, {options.threads} threads\n")
    print("| Job | Tool | Seconds | Ratio | Peak MB | Quality |\n|---|---|--:|--:|--:|---|")
    baseline = {}
    for position, contender in enumerate(contenders(options.job, options.file)):
        if options.only in contender.group:
            timing = measure(options.job, options.file, position, options.threads)
            ratio = timing.seconds / baseline.setdefault(contender.group, timing.seconds)
            scaled = f" (scaled from {timing.share:.2%} of the rows)" if timing.share < 1 else ""
            print(
                f"| {contender.group} | {contender.name}{scaled} | {timing.seconds:,.2f} "
                f"| {ratio:,.2f} | {timing.peak_mb:,.0f} | {timing.quality} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
