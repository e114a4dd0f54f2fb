"""Finds a request's route, says who is calling, and pages lists."""

import json
import re
from urllib.parse import parse_qsl, urlencode

from stand_in.wire import Refusal, Reply, as_json

ROUTES = []


def route(method, pattern, anyone=False):
    def add(function):
        ROUTES.append(
            (method, re.compile(pattern.replace("<id>", r"(\d+)").replace("<key>", "([^/]+)")), anyone, function)
        )
        return function

    return add


def answer(site, request):
    found = [each for each in ROUTES if each[1].fullmatch(request.path)]
    if not found:
        if not any(each[1].fullmatch(f"{request.path}/") for each in ROUTES):
            raise Refusal(404)
        return Reply(301, headers={"Location": f"{request.path}/?{urlencode(request.query)}".removesuffix("?")})
    request.user = caller(site, request) if request.path.startswith("/api/") else None
    for method, pattern, anyone, function in found:
        if method == request.method:
            if not anyone and not request.user:
                raise Refusal(403, "Authentication credentials were not provided.")
            request.data = parsed(request)
            result = function(site, request, *pattern.fullmatch(request.path).groups())
            return result if isinstance(result, Reply) else as_json(result)
    raise Refusal(405, f'Method "{request.method}" not allowed.')


def caller(site, request):
    """A wrong token is refused even where none is needed."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "token":
        return None
    if user := site.users.find(token=token):
        return user
    raise Refusal(403, "Invalid token.")


def parsed(request):
    kind = request.headers.get_content_type()
    if not request.body or kind == "application/x-www-form-urlencoded":
        return dict(parse_qsl(request.body.decode()))
    if kind != "application/json":
        raise Refusal(415, f'Unsupported media type "{kind}" in request.')
    try:
        return json.loads(request.body)
    except ValueError as problem:
        raise Refusal(400, f"JSON parse error - {problem}") from None


def page_of(site, request, rows, show, size):
    number = int(request.query.get("page", 1))
    last = max(1, -(-len(rows) // size))
    if not 1 <= number <= last:
        raise Refusal(404, "Invalid page.")

    def link(page):
        return f"{site.url}{request.path}?{urlencode(request.query | {'page': page})}" if 1 <= page <= last else None

    results = [show(row) for row in rows[(number - 1) * size : number * size]]
    return {"count": len(rows), "next": link(number + 1), "previous": link(number - 1), "results": results}


def list_of(site, request, rows, show):
    """One bare list, unless the site plays a release that pages it."""
    return page_of(site, request, rows, show, 2) if site.paged else [show(row) for row in rows]
