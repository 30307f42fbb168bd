"""Real browsers, through Selenium. Each is found on PATH, so nothing is downloaded."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

PROGRAMS = {
    "chromium": ["chromedriver", "chromium"],
    "firefox": ["geckodriver", "firefox-esr"],
    "webkit": ["WebKitWebDriver", "Xvfb"],
}
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-dev-shm-usage"]
CHROMIUM_FLAGS += ["--disable-quic", "--disable-component-update"]
if hasattr(os, "geteuid") and os.geteuid() == 0:  # as root, Chromium starts only without it
    CHROMIUM_FLAGS.append("--no-sandbox")
WINDOW = 1400, 1000


@contextmanager
def launch(name):
    """A driver for one of PROGRAMS. Without it the test is skipped or, in CI, fails."""
    paths = [shutil.which(program) for program in PROGRAMS[name]]
    if not all(paths):
        give_up = pytest.fail if os.environ.get("GRADWALK_NEEDS_PROGRAMS") else pytest.skip
        give_up(f"needs {' and '.join(PROGRAMS[name])} on PATH")
    from selenium import webdriver

    with ExitStack() as stack:
        if name == "chromium":
            options = webdriver.ChromeOptions()
            options.binary_location = paths[1]
            options.arguments.extend(CHROMIUM_FLAGS)
            driver = webdriver.Chrome(options, webdriver.ChromeService(paths[0]))
        elif name == "firefox":
            options = webdriver.FirefoxOptions()
            options.binary_location = paths[1]
            options.add_argument("-headless")
            driver = webdriver.Firefox(options, webdriver.FirefoxService(paths[0]))
        else:
            environment = os.environ | {"DISPLAY": stack.enter_context(_virtual_screen())}
            service = webdriver.WebKitGTKService(paths[0], env=environment)
            driver = webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)
        stack.callback(driver.quit)
        driver.set_window_size(*WINDOW)
        yield driver


@contextmanager
def _virtual_screen():
    """WebKit has no headless mode."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "{}x{}x24".format(*WINDOW)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()
