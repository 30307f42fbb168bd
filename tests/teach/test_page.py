"""The stepper page, in Chromium, Firefox and WebKit."""

import re
from functools import cache

import pytest
from selenium.webdriver import Keys
from teach.stepper_page import HEIGHT, WIDE_FONT
from textbook import Example

from autograd import Value, explain

pytestmark = pytest.mark.slow


def number_of(walkthrough, start, kind=None):
    """The number of the first step whose formula starts so."""
    steps = enumerate(walkthrough.steps, 1)
    return next(n for n, x in steps if x.text.startswith(start) and kind in (None, x.kind))


def asking(walkthrough, start, kind=None):
    return walkthrough.html(), f"#step={number_of(walkthrough, start, kind)}&predict=on"


# The picture


def test_each_step_lights_its_edges_in_a_fixed_layout(visit, neuron):
    seen = visit(neuron.html()).at_every_step("""() => [
        [...document.querySelectorAll(".edge.lit")].map((edge) => edge.dataset.id).sort(),
        document.querySelector(".node text").getBoundingClientRect().x,
    ]""")
    assert [lit for lit, _ in seen] == [sorted(step.edges) for step in neuron.steps]
    assert max(x for _, x in seen) - min(x for _, x in seen) <= 1


def test_the_formula_has_the_colours_of_the_picture(visit, neuron):
    page = visit(neuron.html(), f"#step={number_of(neuron, '∂o/∂n')}")
    assert page.style("#formula .local", "color") == page.style(".edge.lit .line", "stroke")
    assert page.style("#formula .upstream", "color") == page.style(".upstream .box", "stroke")
    assert page.style("#formula .target", "color") == page.style(".target .box", "stroke")


@pytest.mark.parametrize("start", ["o =", "∂o/∂n"])
def test_the_lit_arrow_points_at_what_the_step_finds(visit, neuron, start):
    page = visit(neuron.html(), f"#step={number_of(neuron, start)}")
    heads = page.boxes(".edge.lit polygon")
    shown = page.each(".edge.lit polygon", "getComputedStyle(x).visibility == 'visible'")
    [head] = [head for head, is_shown in zip(heads, shown, strict=True) if is_shown]
    [target] = page.boxes(".node.target .box")
    [line] = page.boxes(".edge.lit .line")
    head_x, line_x, target_x = (box["x"] + box["width"] / 2 for box in (head, line, target))
    assert (head_x < line_x) == (target_x < line_x) == start.startswith("∂")


def test_a_network_hides_a_weighted_sum_until_its_neuron_is_found(visit):
    page = visit(page_of("mazur"), "#step=2&predict=on")
    assert "0.3775" not in readable(page)
    assert "Right" in page.answer("0.593")
    assert "σ(0.3775)" in page.text(".node.target text:not(.unknown)")


def test_a_gradient_appears_as_it_arrives(visit, twice):
    page = visit(twice.html(), "#step=3")
    assert page.text(".node.parameter .grad") == "∂ ?"
    for key, text in [(Keys.RIGHT, "∂ 1…"), (Keys.RIGHT, "∂ 2"), (Keys.LEFT, "∂ 1…")]:
        page.press(key)
        assert page.text(".node.parameter .grad") == text


def luminance(colour):
    channels = [float(x) for x in re.findall(r"[\d.]+", colour)[:3]]
    channels = [x / 255 for x in channels] if colour.startswith("rgb") else channels
    linear = [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_all_text_in_the_picture_has_contrast(visit, neuron, theme):
    page = visit(neuron.html())
    page.run("document.documentElement.dataset.theme = arguments[0]", theme)
    seen = page.at_every_step("""() => [...document.querySelectorAll("text[fill]")].map((x) => {
        const part = x.closest("g"), box = part.querySelector(".box"), style = getComputedStyle;
        const behind = box ? style(box).fill : style(document.body).backgroundColor;
        return [style(x).fill, behind, style(x).opacity * style(part).opacity];
    })""")
    for ink, behind, opacity in {tuple(text) for step in seen for text in step}:
        dark, light = sorted(map(luminance, (ink, behind)))
        assert opacity == 1
        assert (light + 0.05) / (dark + 0.05) >= 4.5, (ink, behind)


def test_pan_and_zoom(visit, neuron):
    page = visit(neuron.html())
    before = page.boxes(".box")[0]
    page.press("+")
    assert page.boxes(".box")[0]["width"] == pytest.approx(1.25 * before["width"], rel=0.02)
    page.press("0")
    page.actions().drag_and_drop_by_offset(page.find("#picture"), 50, 0).perform()
    page.settle()
    assert page.boxes(".box")[0]["x"] == pytest.approx(before["x"] + 50, abs=1)
    page.actions().key_down(Keys.SHIFT).send_keys(Keys.RIGHT).key_up(Keys.SHIFT).perform()
    page.settle()
    assert page.boxes(".box")[0]["x"] < before["x"]


# Moving about


def test_forward_mode_shows_each_tangent_beside_its_value(visit):
    walkthrough = Example("baydin").explain(mode="forward")
    page = visit(walkthrough.html(), f"#step={len(walkthrough.steps) - 1}&predict=on")
    assert "11.7" in page.text("#table")
    assert page.text(".node.target .grad").endswith("= ?")
    assert "Right" in page.answer("5.5")
    assert page.text(".node.target .grad").endswith("= 5.5")


def test_keys_clicks_and_links(visit, neuron):
    page, last = visit(neuron.html(), "#step=7"), len(neuron.steps)
    for key, number in [(Keys.RIGHT, 8), (Keys.PAGE_UP, 7), (Keys.END, last), (Keys.HOME, 1)]:
        page.press(key)
        assert (page.number, page.run("return location.hash")) == (number, f"#step={number}")
    page.click("#next")
    page.reload()
    assert page.number == 2
    of_b = number_of(neuron, "∂o/∂b")
    [card] = page.boxes(f".node[data-id={neuron.steps[of_b - 1].cards[0]}]")
    [stage] = page.boxes("#stage")  # WebKit's driver cannot aim at a part of an SVG
    dx = card["x"] + card["width"] / 8 - stage["x"] - stage["width"] / 2  # clear of its number
    dy = card["y"] + card["height"] / 2 - stage["y"] - stage["height"] / 2
    page.actions().move_to_element_with_offset(page.find("#stage"), dx, dy).click().perform()
    page.settle()
    assert page.number == of_b
    page.run("location.hash = 'step=999&level=nonsense'")
    page.settle()
    assert page.number == last


def test_play_runs_to_the_end_and_can_be_paused(visit, twice):
    page = visit(twice.html())
    page.run("""
        window.setInterval = (action) => ((window.tick = action), 1);
        window.clearInterval = () => (window.tick = null);""")
    wait = "for (let i = 0; i < 20; i++) window.tick?.()"
    page.press(Keys.SPACE, Keys.SPACE)
    page.run(wait)
    assert page.number == 2
    page.click("#play")
    page.run(wait)
    assert page.number == len(twice.steps)
    assert page.each("#play", "x.ariaPressed") == ["false"]


def test_the_reader_keeps_their_place_across_levels(visit, width):
    mazur = Example("mazur").explain(level="op")
    start = number_of(mazur, "∂E/∂w7")
    page = visit(mazur.html(), f"#step={start}", width)
    levels = page.each("#level option", "x.value")
    assert len(levels) > 1
    for level in levels:
        page.choose(level)
        assert "w7" in page.text(".node.target .name").replace("₇", "7"), level
    page.choose("op")
    assert page.number == start
    page.choose(levels[-1])
    cards = len(page.boxes(".node"))
    page.reload()
    assert (len(page.boxes(".node")), page.text("#phase")) == (cards, "Backward pass")


def test_the_theme_can_be_switched(visit, twice):
    page = visit(twice.html())
    before = page.style("body", "backgroundColor")
    page.press("t")
    assert "rgb(255, 255, 255)" in {before} ^ {page.style("body", "backgroundColor")}


# Predict first


def test_predict_first_by_keyboard_alone(visit, neuron, width):
    page = visit(neuron.html(), f"#step={number_of(neuron, '∂o/∂x1')}", width)
    page.press("q")
    assert page.text(".node.target .grad") == "∂ ?"
    for guess, verdict in [("7", "Try again"), ("1.5", "sign"), ("-x", "Type"), ("-1,5", "Right")]:
        page.press(guess, Keys.ENTER)
        assert verdict in page.text("#verdict")
    assert page.text(".node.target .grad") == "∂ −1.5"
    page.press(Keys.ENTER)
    assert page.run("return document.activeElement.id") == "guess"
    page.click("#reveal")
    assert "?" not in page.text("#formula")


def test_numbers_are_read_as_people_type_them(visit, neuron):
    page = visit(*asking(neuron, "∂o/∂x1"))
    for guess in ["−1.5", " - 3/2 ", "-15E-1", "-15×10^-1", "−15×10⁻¹", "－１.５"]:
        assert "Right" in page.answer(guess), guess
        page.reload()


def test_an_update_is_judged_by_what_it_changes(visit, neuron):
    page = visit(*asking(neuron, "b ←"))
    assert "the new b" in page.text("#prompt")
    for wrong in ["6.88", "6.93", "6.9", "6.8", "7", "6.84"]:
        assert "Not quite" in page.answer(wrong)
    assert "Right" in page.answer("6.83")


def test_a_tiny_update_does_not_accept_the_old_weight(visit):
    page = visit(*asking(Example("mazur").explain(lr=0.5), "w1 ←"))
    assert "Not quite" in page.answer("0.15")
    assert "Right" in page.answer("0.1498")


def test_a_sum_is_judged_by_what_it_changes(visit):
    x, b = Value(500.0), Value(2.0)
    y = x + b
    page = visit(*asking(explain(y), "y ="))
    assert ["Right" in page.answer(x) for x in ("500", "498", "502")] == [False, False, True]


@pytest.mark.parametrize("right", ["0.0258", "0.026", "0.0266"])
def test_an_answer_worked_from_the_card_is_right(visit, right):
    n = Value(2.5)
    o = n.tanh()  # 0.98661, whose slope is 0.0266; but 1 − 0.987² is 0.0258
    page = visit(*asking(explain(o), "∂o/∂n"))
    assert "0.987" in page.text(".node.upstream .value")
    assert "Not quite" in page.answer("0.024")
    assert "Right" in page.answer(right)


def test_predict_first_asks_for_the_shape_of_an_array(visit, mlp):
    page = visit(mlp.html(), "#step=2&predict=on")
    assert "4×3" not in page.text(".node.target text:not(.unknown)")
    assert "Not that shape" in page.answer("3x4")
    assert "Right" in page.answer("(4, 3)")


def test_letters_in_the_answer_box_are_text(visit, xor):
    page = visit(xor.html(), "#step=2")
    page.press("q")
    state = "return [location.hash, document.documentElement.dataset.theme]"
    before = page.run(state)
    for text in ["ln(", "tanh(", "q", " 0"]:
        page.run("guess.value = ''")
        page.press(text)
        assert (page.each("#guess", "x.value"), page.run(state)) == ([text], before)


def readable(page):
    """All that the eye or a screen reader can find."""
    return page.text("#panel, #picture text:not(.unknown)") + page.each("#guess", "x.ariaLabel")[0]


@pytest.fixture
def forked():
    """x has two uses, which add 14 and 91."""
    x = Value(1.0)
    u = x * 2
    v = x * 13
    s = u + v
    y = s * 7
    return explain(y, paths=x, level="op")


def test_no_answer_shows_after_a_reload_or_an_arrow(visit, forked):
    page = visit(forked.html(), f"#step={number_of(forked, '∂y/∂x')}")
    assert "91" in page.text("#formula")
    page.press("q")
    for act in [page.reload, lambda: page.press(Keys.RIGHT), lambda: page.click("#play")]:
        act()
        assert "91" not in readable(page)
    assert "Answer first" in page.text("#verdict")


def test_a_second_contribution_is_asked_for_as_such(visit, forked):
    page = visit(forked.html(), f"#step={number_of(forked, '∂y/∂x') + 1}&predict=on")
    assert "this step adds" in page.text("#prompt")
    assert "14" not in readable(page)
    assert "new total" in page.answer("105")
    assert "Right" in page.answer("14")


def test_the_sum_over_paths_is_not_on_its_card(visit, forked):
    page = visit(*asking(forked, "∂y/∂x", "sum"))
    assert page.text(".node.target .grad") == "∂ ?"
    assert "105" not in page.text("#panel")
    assert "Right" in page.answer("105")
    page.press(Keys.LEFT)
    assert "along this path" in page.text("#prompt")


# Every screen, and every reader

MISFITS = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const box = (x) => x.getBoundingClientRect();
    const outside = (a, b) => a.left < b.left - 1 || a.right > b.right + 1;
    const [screen, stage] = [box(document.documentElement), box(all("#stage")[0])];
    const scale = box(all("#picture svg")[0]).width / all("#picture svg")[0].viewBox.baseVal.width;
    const size = (x) => parseFloat(getComputedStyle(x).fontSize);
    const isOff = (a) => outside(a, stage) || a.top < stage.top - 1 || a.bottom > stage.bottom + 1;
    const crosses = (text) => {
        const [outline, ...others] = [...text.closest(".node").querySelectorAll(".box")].map(box);
        const { top, bottom } = box(text), middle = (top + bottom) / 2;
        const isCaption = !outline || middle < outline.top || middle > outline.bottom;
        return !isCaption && !others.length && outside(box(text), outline);
    };
    return Object.entries({
        "cut off": all("h1, button, select, #panel math > *, #notes p")
            .filter((x) => x.checkVisibility() && outside(box(x), screen)),
        "too wide": all("#heading, #formula, #notes, #table > div")
            .filter((x) => x.scrollWidth > x.clientWidth + 2),
        "too small": [
            ...all("#heading, #formula, #notes").filter((x) => size(x) < 14),
            ...all(".target text").filter((x) => size(x) * scale < 10),
        ],
        "out of view": all(".node.target").length > 1 ? [] : all(".node.target .box")
            .slice(0, 1).filter((x) => box(x).width < stage.width && isOff(box(x))),
        "over its border": all(".node text:not(.unknown)").filter(crosses),
    }).flatMap(([fault, found]) => found.map((x) => `${fault}: ${x.textContent}`));
}"""


@cache
def page_of(name):
    if name == "baydin":
        return Example(name).explain(mode="forward").html()
    if name != "wordy":
        return Example(name).explain(lr=0.5).html()
    names = ["floor_area", "number_of_rooms", "distance_to_school", "age_of_building", "garden"]
    terms = [Value(1234.5 * n, label=name) for n, name in enumerate(names, 1)]
    price = sum(terms[1:], terms[0])
    price.label = "predicted_price"
    title = "How the predicted price of a house changes with each of its features"
    return explain(price, paths=terms[0], title=title).html()


@pytest.mark.parametrize("font", ["", WIDE_FONT], ids=["usual font", "wide font"])
@pytest.mark.parametrize("name", ["mazur", "baydin", "nielsen", "wordy"])
def test_every_step_fits_the_screen(visit, name, width, font):
    page = visit(page_of(name), "", width, font)
    assert page.run("return [innerWidth, innerHeight]") == [width, HEIGHT]
    assert {n: found for n, found in enumerate(page.at_every_step(MISFITS), 1) if found} == {}


def test_a_screen_reader_hears_the_step_and_its_maths_in_words(visit, neuron):
    number = number_of(neuron, "∂o/∂n")
    page = visit(neuron.html(), f"#step={number - 1}")
    page.press(Keys.RIGHT)
    heard = page.text("#spoken[aria-live=polite]")
    assert heard.startswith(f"Step {number} of {len(neuron.steps)}. Backward pass.")
    assert "the derivative of o with respect to n" in heard
    assert re.search(r"1 minus 0\.707\d* squared", heard)
    assert all(page.each("math", "x.closest('[aria-hidden=true]') != null"))


def test_odd_labels_are_shown_as_typed(visit, odd, odd_labels):
    page = visit(odd.html())
    plain = set(odd_labels) - {"w_{1}"}
    assert plain <= set(page.each("#formula mi", "x.textContent"))
    assert page.run("return document.title") == "Backpropagation from </title>&"
    assert set(page.at_every_step("() => document.scripts.length")) == {3}


# In a notebook


def notebook(visit, *outputs):
    return visit(
        f"<!doctype html><meta charset=utf-8><head></head><h1>Notes</h1>{''.join(outputs)}"
    )


def test_two_in_one_notebook_keep_to_themselves(visit, neuron):
    page = notebook(visit, neuron._repr_html_() * 2)
    assert page.each("pre", "x.checkVisibility()") == [False, False]
    page.enter(0)
    page.press(Keys.RIGHT, Keys.RIGHT)
    assert page.number == 3
    page.press("q")
    assert "Right" in page.answer(f"{neuron.steps[2].result:.3f}")
    page.press("e", Keys.UP)
    assert page.text("[data-slot].chosen") == "= 6.89"
    page.driver.switch_to.parent_frame()
    page.enter(1)
    assert page.number == 1


def test_a_drag_that_is_released_outside_the_frame_ends(visit, neuron):
    page = notebook(visit, f'<div style="margin-right:300px">{neuron._repr_html_()}</div>')
    frame = page.find("iframe")
    page.enter(0)
    page.driver.switch_to.parent_frame()

    def position():
        page.driver.switch_to.frame(0)
        page.settle()
        x = page.boxes(".box")[0]["x"]
        page.driver.switch_to.parent_frame()
        return x

    start = position()
    drag = page.actions().move_to_element_with_offset(frame, 350, -100).click_and_hold()
    drag.move_by_offset(40, 0).move_by_offset(200, 0).release().perform()
    released = position()
    page.actions().move_by_offset(-400, 0).move_by_offset(-50, 0).perform()
    assert start != released == position()


def test_without_its_frame_a_notebook_shows_the_steps_and_a_hint(visit, odd):
    page = notebook(visit, re.sub(r"<iframe.*</iframe>", "", odd._repr_html_(), flags=re.DOTALL))
    assert "trust the notebook" in page.find("body").text
    assert page.text("pre").startswith(odd.text()[:1000])
