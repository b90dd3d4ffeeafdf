"""A headless browser for the tests of the report: Chromium, or Firefox with TEST_BROWSER=firefox."""
import json
import os
import tempfile
from pathlib import Path

import pytest

from harness import need

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--window-size=1400,1000"]
IS_FIREFOX = os.environ.get("TEST_BROWSER") == "firefox"
chromium_only = pytest.mark.skipif(IS_FIREFOX, reason="only Chromium's driver emulates devices")


def start_chromium(webdriver, folder):
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(need("chromedriver"))
    driver = webdriver.Chrome(service=service, options=options)
    driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": folder})
    return driver


def start_firefox(webdriver, folder):
    options = webdriver.FirefoxOptions()
    options.binary_location = need("firefox")
    for flag in "--headless", "--width=1400", "--height=1000":
        options.add_argument(flag)
    for name, value in {"network.dns.disabled": True, "network.proxy.type": 0,
                        "browser.download.folderList": 2, "browser.download.dir": folder}.items():
        options.set_preference(name, value)
    service = webdriver.firefox.service.Service(need("geckodriver"), log_path=f"{folder}/log")
    driver = webdriver.Firefox(service=service, options=options)
    driver.errors = open(f"{folder}/log")
    return driver


def start():
    """The driver's `downloads` is the folder where it saves files."""
    folder = tempfile.TemporaryDirectory()
    driver = (start_firefox if IS_FIREFOX else start_chromium)(pytest.importorskip("selenium.webdriver"), folder.name)
    driver.downloads = folder
    return driver


def visit(driver, path):
    driver.get(Path(path).resolve().as_uri())


def console(driver):
    """What pages have logged since the last call."""
    if IS_FIREFOX:
        return [line for line in driver.errors if "file://" in line]
    return [entry["message"] for entry in driver.get_log("browser")]


def requests(driver):
    """What was asked for since the last call. Firefox tells only of the page on show."""
    if IS_FIREFOX:
        return driver.execute_script("""return performance.getEntriesByType("resource").map(entry => entry.name)""")
    events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
    return [event["params"]["request"]["url"] for event in events
            if event["method"] == "Network.requestWillBeSent"]
