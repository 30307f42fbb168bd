"""The live stepper, in Chromium, Firefox and WebKit."""

import re
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from teach.live_page import ANY_NUMBER, as_text, check_step, is_rounding_of, stories_of, value_of
from teach.stepper_page import PHONE
from textbook import Example

from autograd import Value, explain
from autograd.view.formats.figure import Figure

pytestmark = pytest.mark.slow

SHOWN = """() => ({
    formula: document.getElementById("formula").innerHTML,
    notes: document.getElementById("notes").innerHTML,
    spoken: document.getElementById("spoken").textContent,
    found: document.querySelector(".node.target text.grad")?.textContent,
})"""


@cache
def page_of(name):
    return Example(name).explain(lr=0.5).html()


def type_into(page, field, text):
    page.find(field).click()
    page.run("arguments[0].select()", page.find(field))
    page.press(text, Keys.ENTER)


def set_given(page, name, text):
    Select(page.find("#given")).select_by_visible_text(name)
    type_into(page, "#amount", text)


def numbers_in(page, selector):
    text = as_text(" ".join(page.each(selector, "x.innerHTML")).replace("<br>", " "))
    return list(map(value_of, re.findall(ANY_NUMBER, text)))


def check_picture(page, story):
    """At the last step every number is on show."""
    for group in ElementTree.fromstring(Figure(story.graph).svg()).findall(".//{*}g/{*}g"):
        selector = f"g[data-id={group.get('data-id')}] :is(.value, .grad, .local)"
        texts = [x.text for x in group if x.get("class") in ("value", "grad", "local")]
        expected = re.findall(ANY_NUMBER, " ".join(texts))
        found = re.findall(ANY_NUMBER, page.text(selector)) if expected else []
        for shown, wanted in zip(found, expected, strict=True):
            short, long = sorted([shown, wanted], key=len)
            assert is_rounding_of(short, value_of(long), 1e-9)


@pytest.mark.parametrize(
    ("name", "options", "edits"),
    [
        ("mazur", {"lr": 0.5}, {"w5": (10, -1.25), "i1": (0, 2.0)}),
        ("baydin", {"mode": "forward"}, {"x2": (1, -0.003)}),
        ("softmax", {"lr": 0.5}, {"z[1]": (0, [2.0, -3.5, 0.1])}),
    ],
)
def test_after_an_edit_every_number_is_what_python_gives(visit, name, options, edits):
    example = Example(name)
    page, inputs = visit(example.explain(**options).html()), [x.data for x in example.leaves]
    for given, (leaf, data) in edits.items():
        set_given(page, given, str(np.ravel(data)[np.ndim(data)]))
        inputs[leaf] = data
    page.run("document.body.style.width = '9000px'")  # so that no formula is cut into lines
    for story in stories_of(Example(name, inputs).explain(**options)):
        page.run("level.value = arguments[0], level.onchange()", story.graph.level)
        for shown, step in zip(page.at_every_step(SHOWN), story.steps, strict=True):
            check_step(shown, step)
            if 0 < step.received < step.expected and not np.ndim(step.total):
                assert is_rounding_of(re.findall(ANY_NUMBER, shown["found"])[-1], step.total, 1e-9)
        check_picture(page, story)


def test_steps_follow_gradient_descent_and_reset_goes_back(visit):
    page = visit(page_of("mazur"))
    first = page.text("#picture text")
    page.click("#descend")
    assert numbers_in(page, "#result") == [0.2910]  # as in Mazur's article
    type_into(page, "#rate", "2")
    page.press("s", "s")
    example = Example("mazur")
    for rate in (0.5, 2, 2):
        example.result.backward()
        example = Example("mazur", [x.data - rate * x.grad for x in example.leaves])
    assert numbers_in(page, "#result") == [round(example.result.data, 4)]
    assert len(page.find("#losses").get_attribute("points").split()) == 4
    page.press("r")
    assert page.text("#picture text") == first
    assert page.find("#rate").get_property("value") == "0.5"


def test_a_nudge_sets_the_real_change_beside_the_predicted_one(visit):
    x = Value(3.0)
    page = visit(explain(x * x).html())
    page.press("e", Keys.UP, Keys.UP)
    assert numbers_in(page, "#message") == [9.1204, 9, 0.1204, 6, 0.02, 0.12]
    assert "9.1204 minus 9 equals 0.1204" in page.text("#heard")


def test_a_negative_number_can_be_typed_after_a_nudge(visit):
    x = Value(3.0)
    page = visit(explain(x * 2).html())
    page.click("#raise")
    type_into(page, "#amount", "-1")
    assert numbers_in(page, "#result") == [-2]


def test_a_number_is_dragged_or_tapped_and_the_picture_stays_put(visit, width):
    x, y = Value(3.0), Value(5.0)
    page = visit(explain(x * y).html(), "#step=2", width=width)
    before = page.boxes(".node .box")
    page.actions().drag_and_drop_by_offset(page.find("[data-slot]"), -40, 0).perform()
    assert "2×5=10" in page.text("#formula") and page.boxes(".node .box") == before
    page.click("[data-slot]:not(.chosen)")
    page.press("-1,5")
    assert "2×(−1.5)=−3" in page.text("#formula")


def test_what_is_no_number_changes_nothing(visit):
    page = visit(page_of("olah"), "#step=2")
    before = page.text("#formula")
    for text in ("two", "1,000", "1e999"):
        page.run("amount.value = arguments[0], amount.oninput()", text)
        assert "Type a number" in page.text("#message") and page.text("#formula") == before
    page.run("rate.value = -1, rate.oninput()")
    assert "negative" in page.text("#message")


def test_a_link_carries_the_numbers(visit):
    page = visit(page_of("olah"), "#step=4")
    set_given(page, "a", "1e21")
    before = page.text("#formula")
    WebDriverWait(page.driver, 5, 0.05).until(lambda _: "e21" in page.run("return location.hash"))
    page.reload()
    assert page.text("#formula") == before and "21" in before
    page.open("#step=4&numbers=0:x,999:1,:,1")
    assert page.text("#formula").endswith("=6")


def test_fresh_numbers_make_fresh_questions(visit):
    x, y = Value(0.35), Value(0.85)
    page = visit(explain(x.log() * y).html(), "#step=2&predict=on")
    assert "Right" in page.answer("-1.05")
    while (dealt := value_of(page.find("#amount").get_property("value"))) == 0.35:
        page.click("#deal")
    assert not page.text("#result")  # it would give an answer away
    assert "Not quite" in page.answer("-1.05")
    assert "Right" in page.answer(f"{np.log(dealt):.3f}")


def test_the_page_shows_where_a_nan_began(visit):
    page = visit(page_of("baydin"))
    set_given(page, "x1", "-1")
    assert "NaN begins at step 2" in page.text("#message")
    assert "log" in page.text(".node.faulty text")
    page.click("#message button")
    assert page.text("#formula").endswith("log(−1)=NaN")


def test_the_frame_around_it_can_set_the_givens(visit):
    w, unused, x = Value([1.0, 2.0]), Value(9.0), Value(3.0, requires_grad=False)
    page = visit(explain((w * x).sum()).embedded([w, unused, x]))
    page.driver.switch_to.parent_frame()
    page.run("frames[0].postMessage({ numbers: [4, 6, 0, -2], theme: 'dark' }, '*')")
    page.enter(0)
    page.click("#descend")
    page.click("#reset")
    assert numbers_in(page, "#result") == [-20]
    assert page.each("html", "x.dataset.theme") == ["dark"]


def test_without_webassembly_the_page_is_a_recording(visit):
    page = visit(page_of("olah"), "#step=4", style="<script>WebAssembly = undefined</script>")
    assert "recording" in page.text("#caveat") and not page.find("#bench").is_displayed()
    assert "¤" not in page.text("#picture text") and page.text("#formula").endswith("=6")


def test_odd_labels_stay_text_and_fit_a_phone(visit, odd, odd_labels):
    page = visit(odd.html(), width=PHONE)
    assert sorted(page.each("#given option", "x.text")) == sorted(odd_labels)
    page.click("#raise")
    assert "</title>&" in page.text("#message")
    assert page.run("return document.documentElement.scrollWidth") <= PHONE
