import pytest

from autocodabench.codabench.links import relative_links


@pytest.mark.parametrize(
    "page", [b"See![a](a.png)", b"[![a](a.png)](https://example.org)", b"[1]: a.png", b'<script src="a.png"></script>']
)
def test_a_link_to_a_file_is_found_at_its_line(page):
    assert relative_links(b"<pre>\n</pre>\n" + page) == [("a.png", 3)]


@pytest.mark.parametrize(
    "page", [b"<script>x='<img src=a.png>'</script>", b"    layers[0](batch.x)", b"<pre> [i](data.test)</pre>"]
)
def test_code_holds_no_link(page):
    assert not relative_links(page)


def test_markdown_means_nothing_in_a_scorers_page():
    assert not relative_links(b"![a](a.png)", is_markdown=False)
