"""The stepper page, in a real browser."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium")
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
PHONE, DESKTOP, PROJECTOR = (360, 700), (1100, 700), (1920, 1080)

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. The test fails if that page complains, or asks for anything but itself."""
    problems = []

    def visit(html, link="", size=DESKTOP, **options):
        (file := tmp_path / "page.html").write_text(html, "utf-8")
        viewport = {"width": size[0], "height": size[1]}
        page = browser.new_page(viewport=viewport, reduced_motion="reduce", **options)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda x: x.url.startswith(file.as_uri()) or problems.append(x.url))
        page.goto(file.as_uri() + link)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert problems == []


def shown(page):
    return page.locator("#formula").get_attribute("data-text")


def boxes(page):
    return page.locator(".node .box").evaluate_all(
        "boxes => boxes.map((box) => box.getBoundingClientRect().toJSON())"
    )


def centres(page):
    return [round(box["x"] + box["width"] / 2) for box in boxes(page)]


def test_each_step_lights_its_edges_in_a_fixed_layout(visit, neuron):
    page = visit(neuron.html())
    layout = centres(page)
    for step in neuron.steps:
        assert shown(page) == step.text
        lit = [edge.get_attribute("data-id") for edge in page.locator(".edge.lit").all()]
        assert sorted(lit) == sorted(step.edges)
        assert centres(page) == pytest.approx(layout, abs=1)
        page.click("#next", force=True)
    assert shown(page) == neuron.steps[-1].text


def test_the_formula_has_the_colours_of_the_picture(visit, neuron):
    page = visit(neuron.html(), "#step=7")

    def style(selector, name):
        return page.locator(selector).first.evaluate(f"x => getComputedStyle(x).{name}")

    assert style("#formula .local", "color") == style(".edge.lit .line", "stroke")
    assert style("#formula .upstream", "color") == style(".node.upstream .box", "stroke")
    assert style("#formula .target", "color") == style(".node.target .box", "stroke")
    assert float(style(".edge:not(.lit)", "opacity")) < 0.5


def test_a_gradient_appears_as_it_arrives(visit, twice):
    page = visit(twice.html(), "#step=3")
    gradient = page.locator(".node.parameter .grad")
    expect(gradient).to_have_text("∂ ?")
    for key, text in [("ArrowRight", "∂ 1…"), ("ArrowRight", "∂ 2"), ("ArrowLeft", "∂ 1…")]:
        page.keyboard.press(key)
        expect(gradient).to_have_text(text)


def test_keys_scrubber_clicks_and_links(visit, neuron):
    page, last = visit(neuron.html(), "#step=7"), len(neuron.steps)
    for key, number in [("ArrowRight", 8), ("PageUp", 7), ("End", last), ("Home", 1)]:
        page.keyboard.press(key)
        assert shown(page) == neuron.steps[number - 1].text
        assert page.url.endswith(f"#step={number}")
    page.locator("#scrubber").fill("5")
    page.reload()
    assert shown(page) == neuron.steps[4].text
    page.locator(".node", has_text="b = 6.88").click()
    assert shown(page).startswith("∂o/∂b +=")
    page.evaluate("location.hash = 'step=999&level=nonsense'")
    expect(page.locator("#link")).to_have_text(f"{last} / {last}")


def test_play_runs_to_the_end_and_can_be_paused(visit, twice):
    page = visit(twice.html())
    page.clock.install()
    page.keyboard.press("Space")
    page.keyboard.press("Space")
    page.clock.run_for(10_000)
    expect(page.locator("#link")).to_have_text("2 / 6")
    page.click("#play")
    page.clock.run_for(20_000)
    expect(page.locator("#link")).to_have_text("6 / 6")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")


def test_predict_first_by_keyboard_alone(visit, neuron):
    number = next(n for n, step in enumerate(neuron.steps, 1) if step.text.startswith("∂o/∂x1 +="))
    page = visit(neuron.html(), f"#step={number}")
    page.keyboard.press("q")
    assert "1.5" not in page.locator("#panel").inner_text()
    expect(page.locator(".node.target .grad")).to_have_text("∂ ?")
    for guess, verdict in [("7", "Try again"), ("1.5", "sign"), ("-x", "Type"), ("−1,5", "Right")]:
        page.keyboard.type(guess)
        page.keyboard.press("Enter")
        expect(page.locator("#verdict")).to_contain_text(verdict)
    expect(page.locator(".node.target .grad")).to_have_text("∂ −1.5")
    page.keyboard.press("Enter")
    expect(page.locator("#guess")).to_be_focused()
    page.click("#reveal")
    expect(page.locator("#notes")).to_be_visible()


def test_predict_first_asks_for_the_shape_of_an_array(visit, mlp):
    page = visit(mlp.html(), "#step=2")
    page.click("#predict")
    for guess, verdict in [("3x4", "Not that shape"), ("(4, 3)", "Right")]:
        page.fill("#guess", guess)
        page.click("#check")
        expect(page.locator("#verdict")).to_contain_text(verdict)


def test_pan_and_zoom(visit, neuron):
    page = visit(neuron.html())
    before = boxes(page)[0]
    page.keyboard.press("+")
    assert boxes(page)[0]["width"] == pytest.approx(1.25 * before["width"], rel=0.02)
    page.keyboard.press("0")
    page.mouse.move(100, 200)
    page.mouse.down()
    page.mouse.move(150, 200)
    page.mouse.up()
    assert boxes(page)[0]["x"] == pytest.approx(before["x"] + 50, abs=1)
    page.keyboard.press("Shift+ArrowRight")
    assert boxes(page)[0]["x"] < before["x"]


def test_levels_switch_within_a_phase_and_have_links(visit, xor):
    page = visit(xor.html(), "#step=25")
    cards = page.locator(".node").count()
    page.select_option("#level", "layer")
    page.reload()
    assert page.locator(".node").count() < cards / 2
    expect(page.locator("#phase")).to_have_text("Backward pass")


def test_the_theme_follows_the_system_and_can_be_switched(visit, twice):
    page = visit(twice.html(), color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.keyboard.press("t")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


@pytest.mark.parametrize("size", [PHONE, PROJECTOR])
@pytest.mark.parametrize("example", ["neuron", "twice", "xor", "mlp"])
def test_every_step_fits_the_screen(visit, example, size, request):
    walkthrough = request.getfixturevalue(example)
    page = visit(walkthrough.html(), size=size)
    outside = """() => [...document.querySelectorAll("#formula math, nav button, .node.target")]
        .map((x) => x.getBoundingClientRect())
        .filter((box) => box.left < 0 || box.right > innerWidth + 1).length"""
    for step in walkthrough.steps:
        assert page.evaluate(outside) == 0, step.text
        page.keyboard.press("ArrowRight")


def test_two_in_one_notebook_keep_to_themselves(visit, neuron):
    page = visit(f"<!doctype html><meta charset=utf-8>{neuron._repr_html_() * 2}")
    first, second = page.frames[1:]
    first.click("#next")
    page.keyboard.press("ArrowRight")
    assert (shown(first), shown(second)) == (neuron.steps[2].text, neuron.steps[0].text)
    first.click("#predict")
    first.fill("#guess", "0")
    first.click("#check")
    expect(first.locator("#verdict")).to_contain_text("Right")


def test_odd_labels_are_shown_as_typed(visit, odd, odd_labels):
    page = visit(odd.html())
    assert sorted(page.locator("#formula mi").all_text_contents()) == sorted(odd_labels)
    assert page.title() == "Backpropagation from </title>&"
    for step in odd.steps:
        assert shown(page) == step.text
        page.keyboard.press("ArrowRight")
