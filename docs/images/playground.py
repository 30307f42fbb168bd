"""Regenerate playground.png: `python docs/images/playground.py`. It needs Chromium."""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from browsers import launch

import autograd
import nn

SCREEN = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
STEPS = "for (let i = 0; i < 400; i++) document.getElementById('step').click()"

autograd.manual_seed(0)
model, data = nn.MLP(2, [5, 3, 1], activation="tanh"), nn.datasets.moons(200, noise=0.2)
optimizer = nn.optim.Adam(model.parameters(), lr=0.03)
page = nn.playground(model, nn.BCEWithLogitsLoss(), optimizer, data, validation=0.2)

with tempfile.TemporaryDirectory() as folder, launch("chromium") as driver:
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", SCREEN)
    driver.get(page.save(Path(folder, "moons.html")).as_uri())
    driver.implicitly_wait(10)
    driver.find_element("css selector", "#status:not(:empty)")
    driver.execute_script(STEPS)
    driver.find_element("css selector", "body[aria-busy=false]")
    driver.save_screenshot(Path(__file__).with_suffix(".png"))
