"""gradwalk's pages, in headless Chromium. It and its driver must be on PATH."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from selenium import webdriver
from worker import Trial
from workloads import Workload

import autograd
import nn
from autograd.compiler import wasm
from autograd.teach.pages import bundle
from contenders.layered import training_step
from contenders.with_gradwalk import LIBRARY

FLAGS = ["--headless", "--disable-dev-shm-usage", "--window-size=1280,860"]
if hasattr(os, "geteuid") and os.geteuid() == 0:  # as root, Chromium starts only without it
    FLAGS.append("--no-sandbox")


def in_page(html: str, script: str, **job: Any) -> Any:
    """Open a page in a new browser, and give what `measure(job)` of a script here gives."""
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    if not all(programs):
        raise FileNotFoundError("this row needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    options.arguments.extend(FLAGS)
    source = bundle.script(Path(__file__).with_name(script))
    with (
        tempfile.TemporaryDirectory() as folder,
        webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as driver,
    ):
        (page := Path(folder, "page.html")).write_text(html, "utf-8")
        driver.get(page.as_uri())
        call = "return modules.at(-1).measure(JSON.parse(arguments[0]))"
        return driver.execute_script(f"{source}\n{call}", json.dumps(job))


def steps(workload: Workload) -> Trial:
    xs, ys = workload.data()
    exported = wasm.export({"step": (training_step(*LIBRARY.build(workload)), xs[0], ys[0])})
    batches = [[x.ravel().tolist(), y.ravel().tolist()] for x, y in zip(xs, ys, strict=True)]

    def run(seconds: float) -> Any:
        return in_page("", "steps.js", exported=exported, batches=batches, seconds=seconds)

    return Trial(lambda seconds: run(seconds)["perStep"], run(0)["losses"])


def edits(widths: list[int], level: str) -> Trial:
    autograd.manual_seed(0)
    net = nn.scalar.MLP(widths[0], widths[1:], activation="tanh")
    loss = (net([0.5, -1.0]) - 1) ** 2
    html = autograd.explain(loss, lr=0.1, level=level).html()
    return Trial(lambda seconds: in_page(html, "edits.js"))


def frames(widths: list[int], examples: int, batch_size: int) -> Trial:
    autograd.manual_seed(0)
    net = nn.MLP(widths[0], widths[1:], "tanh")
    inputs = np.random.default_rng(0).normal(size=(examples, widths[0]))
    data = inputs, np.sin(inputs[:, :1] * inputs[:, 1:2])
    optimizer = nn.optim.Adam(net.parameters())
    html = nn.playground(net, nn.MSELoss(), optimizer, data, batch_size=batch_size).html()
    return Trial(lambda seconds: in_page(html, "frames.js", seconds=max(seconds, 1)))
