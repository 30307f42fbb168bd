"""Regenerate stepper.png: `python docs/images/stepper.py`. It needs Chromium and its driver."""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from browsers import launch
from selenium.webdriver.support.select import Select

from autograd import Value, explain

SCREEN = {"width": 880, "height": 700, "deviceScaleFactor": 1.5, "mobile": False}

x1, x2, w1, w2, b = Value(2.0), Value(0.0), Value(-3.0), Value(1.0), Value(6.8813735870195432)
n = x1 * w1 + x2 * w2 + b
o = n.tanh()
walkthrough = explain(o, lr=0.1)
number = 1 + next(i for i, step in enumerate(walkthrough.steps) if step.target is w1)

with tempfile.TemporaryDirectory() as folder, launch("chromium") as driver:
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", SCREEN)
    driver.get(f"{walkthrough.save(Path(folder, 'neuron.html')).as_uri()}#step={number}")
    driver.implicitly_wait(10)
    driver.find_element("css selector", ".node.target")
    Select(driver.find_element("id", "given")).select_by_visible_text("w1")
    driver.find_element("id", "raise").click()
    driver.save_screenshot(Path(__file__).with_suffix(".png"))
