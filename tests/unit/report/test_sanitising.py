"""A stranger's Markdown keeps its look, and can neither run nor load anything."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autocodabench.report.sanitising import MAX_CHARACTERS, as_safe_html

PICTURE = "data:image/png;base64,iVBORw0KGgo="
PIECES = [
    *("<script>x()</script>", "<img src=x onerror=x()>", "<style>*{}</style>", "<iframe src=//a>", "<svg onload=x()>"),
    *("[a](javascript:x())", "<a href='data:text/html,x'>", "<a href=/files/x>", "![a](https://a.example/b.png)"),
    *("<img alt='<b onclick=x()>'>", '<a title="<img alt=x>', "</section></details>", "<meta http-equiv=refresh>"),
    *("<form action=//a>", "<div style='position:fixed' id=verdict class=pass>", f"![a]({PICTURE})", "<math><mtext>"),
    *("<table>", "<!--", "-->", '"', "'", ">", "<", "\n\n", "`"),
]


def tags_in(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_nothing_runs_loads_or_leaves_its_box(markdown):
    html = as_safe_html(markdown)
    assert "</section>" not in html
    for tag, attributes in tags_in(html):
        assert tag in {"p", "a", "img", "span", "div", "table", "code", "b", "tbody", "tr", "td"}
        assert attributes.keys() <= {"src", "alt", "rel", "title", "class"}
        assert attributes.get("src", PICTURE) == PICTURE and attributes.get("class", "quiet") == "quiet"


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("| a |\n|---|\n| 1 |", "<td>1</td>"),
        ("<h2>Raw</h2>\n\n**bold**", "<h2>Raw</h2>\n<p><strong>bold</strong>"),
        ("Save it as <path>, of List<int> items. <textarea> The end.", "of List items.  The end.</p>"),
        ("[site](https://example.org)", 'href="https://example.org"'),
        (f"![a]({PICTURE})", f'<img src="{PICTURE}" alt="a">'),
        (f"`{PICTURE}`", f"<code>{PICTURE}</code>"),
        (f'`x="{PICTURE}"`', f'x="{PICTURE}"'),
        ("![Our lab](https://example.org/lab.png)", "does not load: Our lab]"),
        (f"<img src='{PICTURE[:-1]}{'A' * MAX_CHARACTERS}'>\n\nThe end", "The end"),
        ("word " * MAX_CHARACTERS, "Only its first"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_harmless_is_shown(markdown, expected):
    assert expected in as_safe_html(markdown)
