"""The second week: `report`, the return visit, `route` and `save`, on projects that have been scored."""

from . import helpdesk
from .programs import beside_import, ours, peer
from .timing import compare, in_turn


def watching(server):
    for count, evaluators, repeats in ((200, 1, 3), (3000, 5, 1)):
        server.store.rules.clear()
        project = helpdesk.scored_project(server, count, evaluators)
        name, size = f"{project}-0", f"{count * evaluators:,} scores"
        sdk = peer("scores_with_sdk", project)
        compare(f"`report`, {size}", ours("report", "--project", project), "the SDK's scores", sdk, repeats=repeats)
        # With no input, the chat prints its first question and stops.
        visit = ours("chat", "--project", project, exits=2)
        compare(f"the return visit, {size}", visit, "the SDK's scores", sdk, repeats=repeats)
        route = ours("route", name, "--project", project, "--yes")
        stop = ours("route", name, "--project", project, "--stop", "--yes")
        beside_import(f"`route`, then `--stop`, {size}", in_turn(route, stop), repeats=repeats)
        save = ours("save", name, "--project", project, "--days", helpdesk.DAYS, "--limit", count, "--yes")
        compare(f"`save`, {size}", save, "the SDK's scores", sdk, repeats=1)
