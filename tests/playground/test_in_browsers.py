"""The playground, in Chromium, Firefox and WebKit."""

import base64
import re
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import pytest
from playground import models
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait
from teach.stepper_page import PHONE, Page

import nn
from nn.training.evaluation import outputs_of

pytestmark = pytest.mark.slow


class Playground(Page):
    is_ready = "return document.getElementById('status')?.textContent !== ''"
    blank = "#status"

    def status(self, name):
        return float(re.search(rf"{name} ([\d.]+)", self.text("#status"))[1])

    def until(self, condition):
        WebDriverWait(self.driver, 20, 0.02).until(lambda _: condition())

    def settle(self):
        """Wait for the worker's answers, too."""
        super().settle()
        self.until(lambda: self.run("return document.body.ariaBusy") != "true")

    def saved_weights(self):
        self.run("""URL.createObjectURL = (file) => (window.file = file);
            HTMLAnchorElement.prototype.click = () => {};""")
        self.click("#save")
        address = self.driver.execute_async_script("""const reader = new FileReader();
            reader.onload = () => arguments[0](reader.result);
            reader.readAsDataURL(window.file);""")
        file = self.folder / "weights.safetensors"
        file.write_bytes(base64.b64decode(address.split(",")[1]))
        return nn.load(file)

    def set_rate(self, text):
        self.run("rate.focus(), rate.select()")
        self.press(text, Keys.ENTER)

    def pictures(self):
        return self.each("canvas", "x.toDataURL()")


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. The test fails if that page complains, or asks for anything but itself."""
    yield lambda html, **options: Playground(browser, tmp_path, html, **options)
    assert browser.execute_script("return window.problems ?? []") == []


@cache
def html_of(make):
    return nn.playground(*models.seeded(make), validation=0.2).html()


def test_train_pause_step_reset_and_new_weights_by_keyboard(visit):
    page = visit(html_of(models.tanh))
    start, loss, pictures = page.text("#status"), page.status("loss"), page.pictures()
    page.press("s")
    assert page.text("#status").startswith("epoch 0 + 1/5")
    page.press(" ")
    page.until(lambda: page.status("epoch") > 20)
    page.press(" ")
    paused = page.text("#status")
    assert page.status("loss") < 0.6 * loss
    assert not set(pictures) & set(page.pictures())
    page.settle()
    assert page.text("#status") == paused
    page.press("r")
    assert page.text("#status") == start
    page.press("n")
    assert page.status("epoch") == 0
    assert page.pictures()[0] != pictures[0]


@pytest.mark.parametrize("make", models.MODELS)
def test_100_steps_match_python(visit, make):
    net, criterion, optimizer, data = models.seeded(make)
    page = visit(nn.playground(net, criterion, optimizer, data, shuffle=False).html())
    page.run("for (let i = 0; i < 100; i++) document.getElementById('step').click()")
    rows = [*range(len(data[0]))]
    epoch = [rows[i : i + 32] for i in rows[::32]]
    models.train(net, criterion, optimizer, data, (100 * epoch)[:100])
    models.assert_same_weights(page.saved_weights(), net)
    assert nn.evaluate(net, criterion, data)["loss"] == pytest.approx(page.status("loss"), rel=6e-3)


def test_divergence_stops_the_run_and_a_lower_rate_starts_it_again(visit):
    page = visit(html_of(models.normalization))
    page.set_rate("1000")
    page.click("#train")
    page.until(lambda: "diverged" in page.text("#message"))
    assert page.text("#verb") == "Train"
    page.set_rate("fast")
    assert page.each("#rate", "x.getAttribute('aria-invalid')") == ["true"]
    page.set_rate("0,01")
    page.click("#train")
    page.until(lambda: page.status("epoch") > 10)
    assert page.text("#message") == ""


@pytest.mark.parametrize("make", [models.tanh, models.embedding, models.own_optimizer])
def test_it_fits_a_phone_and_redraws_for_the_other_theme(visit, make):
    page = visit(html_of(make), width=PHONE)
    boxes = page.boxes("button, input, select, canvas, #gradients")
    assert all(0 <= box["left"] < box["right"] <= PHONE for box in boxes if box["height"])
    before = page.pictures()
    page.click("#theme")
    assert not set(before) & set(page.pictures())


def numbers_in(texts):
    """Each as its value, and half a unit of its last digit."""
    found = re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", " ".join(texts).replace("−", "-"))
    return [(float(x), 10.0 ** Decimal(x).as_tuple().exponent / 2) for x in found]


def assert_walks_through(page, net, criterion, data, example):
    """The stepper's picture has the loss and every gradient that Python finds for the example."""
    page.until(lambda: page.boxes("dialog iframe"))
    page.is_ready, page.blank = Page.is_ready, Page.blank
    page.enter(0)
    page.press(Keys.END)
    shown = numbers_in(page.each("#picture text", "x.textContent"))
    assert page.run("return document.querySelector('#message').className") == ""

    X, y = nn.data.TensorDataset(*data)[example : example + 1]
    loss = criterion(outputs_of(net.eval(), X), y)
    loss.backward()
    for x in np.concatenate([loss.data, *(p.grad for p in net.parameters())], axis=None):
        assert any(abs(x - y) <= min(1.01 * half, 0.006 * abs(x)) + 1e-7 for y, half in shown), x


@pytest.mark.parametrize("make", models.SMALL)
def test_backprop_for_an_example_picked_by_keyboard_is_pythons(visit, make):
    net, criterion, optimizer, data = models.seeded(make)
    page = visit(nn.playground(net, criterion, optimizer, data).html())
    page.press(20 * "s")
    net.load_state_dict(page.saved_weights())
    page.press(Keys.LEFT, "w")
    assert_walks_through(page, net, criterion, data, len(data[0]) - 1)


def test_a_click_picks_the_nearest_point_for_backprop_in_a_notebook(visit):
    net, criterion, optimizer, data = models.seeded(models.scalar)
    shown = nn.playground(net, criterion, optimizer, data)
    page = visit(f"<head></head><p id=status>A notebook</p>{shown._repr_html_()}")
    page.enter(0)
    (box,), canvas = page.boxes("#predictions"), page.find("#predictions")
    lower_right = 0.4 * box["width"], 0.3 * box["height"]  # from the middle: the point (1, 0)
    page.actions().move_to_element_with_offset(canvas, *lower_right).click().perform()
    assert page.each("#example", "x.value") == ["3"]
    page.click("#walk")
    assert_walks_through(page, net, criterion, data, 2)


def test_users_text_stays_text_in_a_notebook(visit):
    odd = "</script></title><img src=x>$data"
    net = type(odd, (nn.Linear,), {})(2, 1, bias=False)
    optimizer = type(odd, (nn.optim.SGD,), {})(net.parameters(), lr=0.1)
    X, y = models.moons()
    shown = nn.playground(net, nn.MSELoss(), optimizer, (pd.DataFrame(X, columns=[odd, "b"]), y))
    page = visit(f"<head></head><p id=status>A notebook</p>{shown._repr_html_()}")
    page.enter(0)
    assert all(odd in page.text(x) for x in ("h1", "#optimizer", "#gradients"))
    assert not page.boxes("img")
    page.press("s")
    assert "1/4" in page.text("#status")
