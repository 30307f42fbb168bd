"""The stepper as a reader meets it: in a browser, at some size."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

DESKTOP, PHONE = 1280, 390
HEIGHT = 720
# It runs first, and notes errors and any request, which the page's own policy would block.
WATCH = """<script>
  const problems = (window.problems = []);
  addEventListener("error", (event) => problems.push(event.message));
  addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
  addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
</script><style>* { transition: none !important }</style>"""
WIDE_FONT = """<style>
  html, text { font-family: "DejaVu Sans Mono" !important }
  math { font-family: "DejaVu Math TeX Gyre" !important }
</style>"""


class Page:
    """A file, shown in a frame because no desktop browser makes a window as narrow as a phone."""

    is_ready = "return document.getElementById('link')?.textContent !== ''"
    blank = "h1"  # where a click does nothing

    def __init__(self, driver, folder, html, link="", width=DESKTOP, style=""):
        self.driver, self.folder, self.width = driver, folder, width
        self.loads = 0
        html = html.replace("<head>", f"<head>{WATCH}{style}", 1)
        (folder / "page.html").write_text(html, "utf-8")
        self.open(link)

    def open(self, link):
        self.loads += 1
        frame = f'<iframe src="page.html{link}" width={self.width} height={HEIGHT}></iframe>'
        (host := self.folder / f"{self.loads}.html").write_text(frame, "utf-8")
        self.driver.get(host.as_uri())
        self.enter(0)

    def enter(self, frame):
        """Go into a frame, wait for any page in it to start, and send it the keys."""
        self.driver.switch_to.frame(frame)
        WebDriverWait(self.driver, 20, 0.02).until(lambda _: self.run(self.is_ready))
        self.click(self.blank)

    def reload(self):
        self.open(self.run("return location.hash"))

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]()))"
        )

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def each(self, selector, expression):
        """A JavaScript expression in `x`, for each element."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((x) => {expression})"
        return self.run(script, selector)

    def text(self, selector):
        return " ".join(self.each(selector, "x.textContent"))

    def style(self, selector, name):
        return self.each(selector, f"getComputedStyle(x).{name}")[0]

    def boxes(self, selector):
        return self.each(selector, "x.getBoundingClientRect().toJSON()")

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def click(self, selector):
        self.actions().click(self.find(selector)).perform()
        self.settle()

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()
        self.settle()

    def choose(self, level):
        Select(self.find("#level")).select_by_value(level)

    def answer(self, text):
        self.run("guess.value = arguments[0], guess.focus()", text)
        self.press(Keys.ENTER)
        return self.text("#verdict")

    @property
    def number(self):
        return int(self.text("#link").split("/")[0])

    def at_every_step(self, function):
        """What a JavaScript function returns at each step. One script is far faster than many."""
        return self.run(f"""
            const scrubber = document.getElementById("scrubber");
            return Array.from({{ length: scrubber.max }}, (_, index) => {{
                scrubber.value = index + 1;
                scrubber.dispatchEvent(new Event("input"));
                return ({function})();
            }});""")
