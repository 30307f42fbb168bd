"""Regenerate stepper.png: `python docs/images/stepper.py`. It needs chromium on PATH."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from autograd import Value, explain

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]

x1, x2, w1, w2, b = Value(2.0), Value(0.0), Value(-3.0), Value(1.0), Value(6.8813735870195432)
n = x1 * w1 + x2 * w2 + b
o = n.tanh()
walkthrough = explain(o, lr=0.1)
number = 1 + next(i for i, step in enumerate(walkthrough.steps) if step.target is w1)

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
    page = browser.new_page(
        viewport={"width": 880, "height": 620}, device_scale_factor=1.5, reduced_motion="reduce"
    )
    page.goto(f"{walkthrough.save(Path(folder, 'neuron.html')).as_uri()}#step={number}")
    page.screenshot(path=Path(__file__).with_suffix(".png"))
