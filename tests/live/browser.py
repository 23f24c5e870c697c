"""Headless Chromium, for the tests of the report's page."""
import contextlib
import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import CannotRun

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--window-size=1280,1000"]


class Browser(contextlib.AbstractContextManager):
    def __init__(self):
        chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not chromium or not driver:
            raise CannotRun("chromium or chromedriver is missing: run scripts/setup")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(driver), options=options)

    def __exit__(self, *error):
        self.driver.quit()

    def open(self, path, fragment=""):
        """Returns the seconds until the page had drawn itself."""
        self.driver.get("about:blank")
        self.driver.get_log("performance")
        self.url = path.as_uri()
        self.driver.get(self.url + fragment)
        return self.settle()

    def settle(self):
        return self.driver.execute_async_script("""const done = arguments[0];
            requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now() / 1e3)));
        """)

    def all(self, selector):
        self.settle()
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.all(selector)[0]

    def text(self, selector):
        return self.one(selector).text

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def show_all_rows(self, section):
        while more := self.all(f"{section} .table > button"):
            more[0].click()

    def clipboard(self):
        self.driver.execute_cdp_cmd("Browser.grantPermissions",
                                    {"permissions": ["clipboardReadWrite"]})
        return self.driver.execute_async_script("navigator.clipboard.readText().then(arguments[0])")

    @contextlib.contextmanager
    def resized(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 2, "mobile": True})
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def actions(self):
        return webdriver.ActionChains(self.driver, duration=20)

    def assert_clean(self):
        """Nothing in the console, and no request but for the page itself."""
        assert self.driver.get_log("browser") == []
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        urls = {event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"}
        assert urls - {"data:,"} == {self.url}
