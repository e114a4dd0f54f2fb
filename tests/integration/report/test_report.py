import json
from pathlib import Path

import pytest
from helpers import notebook, outcome, tiny_bundle

from flows.check import check

ATTACK = "<img src=x onerror=\"document.title='attacked'\"><script>document.title='attacked'</script>"
WIDE = "|" + "a column|" * 20 + "\n|" + "---|" * 20
SHOW = (
    f"from IPython.display import HTML, SVG, display\ndisplay(HTML({ATTACK!r}), SVG('<svg"
    ' xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>\'))'
)


@pytest.mark.parametrize("passes", [True, False])
def test_the_report_loads_alone_in_a_browser_and_users_text_stays_text(passes, page, prefect_server):
    kit = json.loads(notebook(SHOW))
    kit["cells"].append({"cell_type": "markdown", "id": "m", "metadata": {}, "source": f"### Start here\n\n{ATTACK}"})
    files = {"kit/README.ipynb": json.dumps(kit), "terms.md": f"Be **fair**.\n\n{ATTACK}\n\n{'long' * 90}\n\n{WIDE}"}
    if not passes:
        files["solution/model.py"] = f"raise ValueError({ATTACK!r})"
    result = outcome(check, tiny_bundle(files, lambda c: c.update(title=ATTACK)))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path(result.run_dir, "report.html").as_uri())
    assert page.title() == f"{'PASS' if passes else 'FAIL'}: {ATTACK}"
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert "2027-01-01 00:00:00" in page.inner_text("#phases")
    logo, plot = page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert logo > 50 and plot == 9
    assert page.inner_text("#site strong") == "fair" and page.inner_text(".prose h3") == "Start here"
    assert "validate_runtime" not in page.inner_text("body")

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert min(page.locator("#findings td.rest").evaluate_all("cells => cells.map(cell => cell.offsetWidth)")) > 300
    assert "0.75" in page.inner_text("#leaderboard") if passes else ATTACK in page.inner_text("details[open] pre")
