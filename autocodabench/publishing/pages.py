"""A bundle's pages, laid over the site's. The site deletes any page that a change leaves out, so none is."""

from collections.abc import Callable
from typing import NamedTuple

from autocodabench.codabench.site.replies import SitePage
from autocodabench.publishing.wanted import Page, Values, as_stored


class MergedPages(NamedTuple):
    """The whole list to send, and what it changes: the subject, the site's value and the bundle's."""

    pages: list[Values]
    changes: list[tuple[str, object, object]]
    only_on_site: list[str]


def merge_pages(pages: list[Page], live_pages: list[SitePage]) -> MergedPages:
    matches = _match(pages, live_pages)
    matched_ids = {each.id for each in matches.values()}
    changes: list[tuple[str, object, object]] = []
    ours: list[Values] = []
    for position, page in enumerate(pages):
        live = matches.get(position)
        ours.append(page._asdict() | ({"id": live.id} if live else {}))
        if live is None:
            changes.append((f"page '{page.title}'", None, page.content))
        elif live.title != page.title:
            changes.append((f"page '{live.title}', title", live.title, page.title))
        elif as_stored(live.content) != page.content:
            changes.append((f"page '{page.title}'", as_stored(live.content), page.content))

    live_order = [each for each in live_pages if each.id in matched_ids]
    order = [matches[position] for position in sorted(matches)]
    if order != live_order:
        changes.append(("the order of the pages", [each.title for each in live_order], [each.title for each in order]))

    # The site's own pages keep their places, and the bundle's fill the others in order.
    merged = [
        ours.pop(0) if each.id in matched_ids else {"id": each.id, "title": each.title, "content": each.content}
        for each in live_pages
    ]
    numbered = [page | {"index": index} for index, page in enumerate([*merged, *ours])]
    return MergedPages(numbered, changes, [each.title for each in live_pages if each.id not in matched_ids])


def _match(pages: list[Page], live_pages: list[SitePage]) -> dict[int, SitePage]:
    """The site's page for each place in the bundle's list: by its title, or else, as it was renamed, by its text."""
    rules: list[Callable[[Page, SitePage], bool]] = [
        lambda page, live: live.title == page.title,
        lambda page, live: as_stored(live.content) == page.content,
    ]
    matches: dict[int, SitePage] = {}
    left = list(live_pages)
    for is_same in rules:
        for position, page in enumerate(pages):
            found = next((each for each in left if is_same(page, each)), None)
            if found and position not in matches:
                matches[position] = found
                left.remove(found)
    return matches
