"""What the browser tests share: reading a chart, telling what is in sight, and a slow network."""

PHONE = {"width": 390, "height": 800}
IS_IN_SIGHT = """part => {
  const [{ left, top, width, height }] = part.getClientRects();
  const above = document.elementFromPoint(left + width / 2, top + height / 2);
  return part.contains(above);
}"""


def of_each_trace(page, field):
    """A field of each trace of the first chart, by the trace's name."""
    page.locator(".lt-chart .trace").first.wait_for(state="attached")
    script = f"document.querySelector('.lt-chart').data.map(t => [t.name, t.{field}])"
    return dict(page.evaluate(script))


def plotted(page):
    """Each trace's name, with the words of its points."""
    return of_each_trace(page, "customdata")


def is_in_sight(locator):
    """Whether its middle is on the screen, with nothing over it."""
    return locator.evaluate(IS_IN_SIGHT)


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2


def is_within(inner, outer):
    return (
        outer["x"] - 1 <= inner["x"]
        and inner["x"] + inner["width"] <= outer["x"] + outer["width"] + 1
    )


def hold(page, address):
    """Keeps a request unanswered. The function that is returned waits for it, and gives its route.

    Call it before the page opens: a busy page can send a request past a route that is added later.
    """
    assert page.url == "about:blank", "Hold a request before the page opens."
    held = []
    page.route(address, lambda route: held.append(route))

    def arrived():
        for _ in range(3000):
            if held:
                return held[0]
            page.wait_for_timeout(10)
        raise AssertionError(f"The page never asked for {address}.")

    return arrived
