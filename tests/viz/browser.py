"""A headless Chromium for the tests of the report."""
import json
import os
from pathlib import Path

import pytest

from harness import need

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--window-size=1400,1000"]


def start():
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(need("chromedriver"))
    return webdriver.Chrome(service=service, options=options)


def visit(driver, path):
    driver.get(Path(path).resolve().as_uri())


def console(driver):
    """What was logged since the last call."""
    return [entry["message"] for entry in driver.get_log("browser")]


def requests(driver):
    """What was asked for since the last call."""
    events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
    return [event["params"]["request"]["url"] for event in events
            if event["method"] == "Network.requestWillBeSent"]
