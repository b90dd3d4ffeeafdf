#!/usr/bin/python3
"""Time, memory and size of mproof report and export, and how soon the page can be used."""
import os
import statistics
import sys
import tempfile
import time

from harness import BUILD, TESTS, run, time_mproof

sys.path.append(str(TESTS / "viz"))
import browser  # noqa: E402

JOBS = {  # the options of the generator
    "2 ranks, 5 phases": "-r 2 -n 1 -p 5 -d",
    "64 ranks, 10,000 phases": "-r 64 -n 1 -p 10000 -d",
    "10,000 ranks, 20 phases": "-r 10000 -n 80 -p 20 -t 2 -d",
    "100,000 ranks, 20 phases": "-r 100000 -n 800 -p 20 -t 2 -d",
}
OUTPUTS = ["run.html", "roofline.svg", "heatmap.png", "roofline.pdf", "ranks.csv",
           "rank_phases.csv", "run.trace.json"]
REPEATS = 3
ZOOM_AND_PAINT = """document.querySelector("#zoom-in").click();
                    requestAnimationFrame(() => setTimeout(arguments[0]));"""


def seconds_until_usable(driver):
    """From asking for the page until it has answered a click and painted the result."""
    driver.get("about:blank")
    started = time.perf_counter()
    browser.visit(driver, "run.html")
    driver.execute_async_script(ZOOM_AND_PAINT)
    return time.perf_counter() - started


with tempfile.TemporaryDirectory() as folder, browser.start() as chromium:
    os.chdir(folder)
    for job, options in JOBS.items():
        run(BUILD / "tests/agent/generate", *options.split(), "run.h5")
        print(job)
        for output in OUTPUTS:
            command = "report" if output.endswith(".html") else "export"
            seconds, megabytes = time_mproof(command, "run.h5", "-o", output)
            print(f"  {command} -o {output:18}{seconds:7.3f} s{megabytes:6.0f} MB of memory"
                  f"{os.path.getsize(output) / 1e6:9.2f} MB written")
        waits = [seconds_until_usable(chromium) for _ in range(REPEATS)]
        print(f"  page usable after           {statistics.median(waits):7.3f} s")
