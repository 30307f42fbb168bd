"""The site, built by an installed gradwalk, served on loopback and used in each browser.

Python takes seconds to start, so the tests of one browser share a visit.
"""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
PATIENCE = 180  # seconds


class PlainHost(SimpleHTTPRequestHandler):
    """Knows the type of no file but a page, and keeps a list of what it is asked for."""

    def guess_type(self, path):
        return "text/html" if path.endswith(".html") else "application/octet-stream"

    def log_message(self, *_):
        self.server.asked.append(self.path)


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(PlainHost, directory=folder)) as server:
        server.asked, server.address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    installed, www = tmp_path_factory.mktemp("installed"), tmp_path_factory.mktemp("www")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", installed, ROOT]
    subprocess.run(pip, check=True)
    command = [sys.executable, "-m", "autograd.cli", "site", "course/week 2"]
    subprocess.run(command, cwd=www, env=os.environ | {"PYTHONPATH": str(installed)}, check=True)
    return www / "course" / "week 2"


@pytest.fixture(scope="module")
def host(site):
    with serving(site.parents[1]) as server:
        yield server


class Student:
    def __init__(self, browser):
        self.browser = browser

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def until(self, condition):
        WebDriverWait(self.browser, PATIENCE, 0.2).until(lambda _: condition())

    def run(self, language, **fields):
        """Type into the fields, and press Ctrl+Enter."""
        self.find(f"[value={language}]").click()
        for name, text in fields.items():
            field = self.find(f"[name={name}]")
            field.clear()
            field.send_keys(text)
        field.send_keys(Keys.CONTROL, Keys.ENTER)

    def results(self):
        self.until(lambda: self.find("#run").get_attribute("aria-disabled") == "false")
        lines = self.find("#results").get_property("innerText").splitlines()
        return "\n".join(filter(None, lines))


@pytest.fixture(scope="module")
def student(browser, host):
    host.asked.clear()
    browser.get(f"{host.address}/course/week%202/?language=python&code=print(1)#code=print(1)")
    student = Student(browser)
    student.until(lambda: not student.find("#progress").is_displayed())
    assert student.find("#status").text == "Ready."
    assert student.find("#results").text.startswith("Press Run")
    return student


def test_the_licences_come_along(site):
    (licences,) = site.glob("licences*")
    text = licences.read_text("utf-8")
    assert licences.name in (site / "index.html").read_text("utf-8")
    for words in "Mozilla Public", "Eclipse Public", "Python Software", "NumPy Developers":
        assert words in text
    assert (ROOT / "LICENSE").read_text("utf-8") in text


def test_a_formula_is_checked_drawn_and_stepped_through(student):
    student.run("formula", formula="L = (w*x - 1)^2", values="w=2 x=3", claim="dL/dw = 2(wx - 1)")
    assert student.results().startswith("Wrong")
    student.run("formula", claim="dL/dw = 2(wx - 1)x")
    assert student.results().startswith("Correct")
    assert "%E2%88%82%2030" in student.find("img.light").get_attribute("src")  # ∂ 30
    student.until(lambda: student.find("img.light").get_property("naturalWidth") > 100)

    before = student.find("html").get_attribute("data-theme")
    student.find("#theme").send_keys(Keys.ENTER)
    frame = student.find("iframe")
    student.browser.execute_script("arguments[0].scrollIntoView()", frame)
    student.browser.switch_to.frame(frame)
    try:
        student.until(lambda: student.find("#link").text.startswith("1"))
        student.until(lambda: student.find("html").get_attribute("data-theme") != before)
        student.browser.switch_to.default_content()  # WebKit's driver cannot click from inside
        ActionChains(student.browser).click(frame).send_keys(Keys.END).perform()
        student.browser.switch_to.frame(frame)
        student.until(lambda: "30" in student.find("#spoken").get_attribute("textContent"))
        assert "recording" in student.find("#caveat").text
    finally:
        student.browser.switch_to.default_content()


def test_a_network_trains(student):
    student.find("[value=python]").click()
    student.find("#examples").send_keys("Train")
    assert Select(student.find("#examples")).first_selected_option.text == "Train a network"
    student.find("#run").click()
    loss, caption, *_ = student.results().splitlines()
    assert float(loss.removeprefix("loss: ")) < 0.4  # chance is 0.69
    assert caption.startswith("Network diagram")


def test_a_mistake_is_text_and_leads_to_its_line(student):
    lines = "print('<b>x</b>')", "if True:", "int('<img src=x>')"  # the page indents the last
    student.run("python", code=Keys.ENTER.join(lines))
    assert student.results().splitlines() == [
        "<b>x</b>",
        "Line 3: int('<img src=x>')",
        "ValueError: invalid literal for int() with base 10: '<img src=x>'",
    ]
    student.find("#results button").send_keys(Keys.ENTER)
    assert student.browser.switch_to.active_element.get_property("selectionStart") == 27


def test_an_endless_loop_stops_and_python_comes_back(student):
    student.run("python", code="while True: print('again')")
    student.until(lambda: "Only the first" in student.find("#results").get_property("textContent"))
    student.find("#stop").click()
    assert student.results().endswith("You stopped this run.")
    student.run("python", code="6 * 7")
    assert student.results() == "42"


def test_only_its_own_files_are_fetched_and_each_once(student, site, host, tmp_path):
    with serving(tmp_path) as elsewhere:
        request = f"r = js.XMLHttpRequest.new(); r.open('GET', '{elsewhere.address}', False)"
        student.run("python", code=f"import js; {request}; r.send()")
        assert "Line 1" in student.results()
        assert elsewhere.asked == []
    own = [f"/course/week%202/{x.name}" for x in site.glob("*.bin")]
    assert sorted(host.asked[1:]) == sorted(own)


@pytest.fixture
def another_tab(browser):
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    yield Student(browser)
    browser.close()
    browser.switch_to.window(first)


def test_a_missing_file_is_reported_and_a_reload_keeps_the_draft(another_tab, site, tmp_path):
    student = another_tab
    shutil.copy(site / "index.html", tmp_path)
    with serving(tmp_path) as server:
        student.browser.get(f"{server.address}/")
        student.until(lambda: "404" in student.find("#status").text)
        student.run("python", code="my_work = 1")
        assert "could not be loaded" in student.results()
        student.browser.refresh()
        student.until(lambda: student.find("#code").get_property("value") == "my_work = 1")
        assert student.find("#results").text.startswith("Press Run")
