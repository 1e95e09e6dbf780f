from html.parser import HTMLParser
from pathlib import Path

import pytest
from monitoring.traffic import Scene, day
from support import CARD, only, writes

from evalsmith.monitoring.records import Cause, Failure, ProjectReport, Watched
from evalsmith.views.report import findings_view, summary_view
from evalsmith.views.report_page import report_page

MARKUP = '<script>alert(1)</script> [red]x[/red] \x1b[2J "><img src=x>'


@pytest.fixture
def scene(workspace):
    return Scene(workspace)


def live(scene, name="not-empty", **options):
    """Switched on, but sampling so little that only the test gives scores."""
    rule = scene.rule(name, **options)
    rule.update(is_enabled=True, sampling_rate=0.0000001)
    return rule


def bad_release(scene):
    rule = live(scene)
    scene.days(rule, range(12, 2, -1), scored=30, failed=1, metadata={"revision_id": "v1"})
    answer = {"answer": f"{MARKUP} {CARD}"}
    scene.days(rule, [2, 1, 0], scored=20, failed=9, metadata={"revision_id": "v2"}, outputs=answer)
    scene.score(rule, scene.run(1), None, error=True, comment=f"KeyError: {MARKUP}")
    return rule


def report(cli, *options):
    return cli("report", "--project", "app", *options)


def test_a_rise_fails_the_job_and_is_dated(scene, cli):
    bad_release(scene)
    scene.server.requests.clear()
    ran = report(cli, "--json")
    found = only(ran.json["evaluators"])
    assert (ran.code, found["name"], found["status"], writes(scene.server)) == (1, "not-empty", "worse", [])
    assert found["change"] == {"since": str(day(2)), "before": pytest.approx(1 / 30), "after": 0.45}
    assert found["daily"][-1].items() >= {"date": str(day(0)), "scored": 20, "failed": 9}.items()


def test_days_that_hold_no_baseline_show_no_rise(scene, cli):
    bad_release(scene)
    assert report(cli, "--days", 3).code == 0
    assert report(cli, "--days", 0).code == 2


def test_the_terminal_report_reads_at_80_columns_without_colour(scene, cli, monkeypatch):
    bad_release(scene)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("NO_COLOR", "1")
    out = report(cli).out
    lines = out.splitlines()
    links = [failure.link for failure in scene.watched().failures[:3]]
    assert [line for line in lines if len(line) > 80 or line.startswith("http")] == links
    raised = only([line for line in lines if line.startswith(f"{day(2):%b %d} rose")])
    steady = only([line for line in lines if line.startswith(f"{day(3):%b %d}")])
    assert (raised.count("█"), steady.count("█"), "45%" in raised) == (20, 1, True)
    assert "v2" in out and "[red]x[/red]" in out
    assert "\x1b" not in out and CARD not in out


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_the_page_stands_alone_and_keeps_trace_text_as_text(scene, cli):
    bad_release(scene)
    assert report(cli, "--html", "week.html").code == 1
    page = Path("week.html").read_text(encoding="utf-8")
    tags = Tags(page).found
    assert not {tag for tag, _ in tags} & {"script", "img", "link"}
    assert [found["href"] for tag, found in tags if tag == "a"] == [each.link for each in scene.watched().failures]
    heights = [float(found["height"]) for tag, found in tags if tag == "rect"]
    assert heights[:13] == [7.4] * 10 + [100] * 3
    assert "&lt;script&gt;" in page and CARD not in page


def only_errors(scene, rule):
    scene.days(rule, [3, 2, 1], scored=5, failed=0)
    scene.score(rule, scene.run(0), None, error=True, comment="KeyError")


def paused(scene, rule):
    scene.days(rule, [1, 0], scored=5, failed=0)
    rule["is_enabled"] = False


STORIES = [
    ("no rise", lambda scene, rule: scene.days(rule, [3, 2, 1], scored=5, failed=1)),
    ("no rise", lambda scene, rule: scene.days(rule, [18, 11, 4], scored=5, failed=1)),
    ("too early", lambda scene, rule: scene.days(rule, [0], scored=5, failed=1)),
    ("stopped", lambda scene, rule: scene.days(rule, [6, 5, 4], scored=5, failed=0)),
    ("no scores", lambda scene, rule: None),
    ("not graded", lambda scene, rule: scene.score(rule, scene.run(0), 0.4)),
    ("erroring", only_errors),
    ("erroring", lambda scene, rule: scene.score(rule, scene.run(0), None, error=True, comment="KeyError")),
    ("paused", paused),
]


@pytest.mark.parametrize(("status", "story"), STORIES)
def test_only_one_that_still_scores_looks_healthy_and_none_of_these_fails_the_job(scene, cli, status, story):
    story(scene, live(scene))
    ran = report(cli, "--json", "--html", "week.html")
    assert (ran.code, only(ran.json["evaluators"])["status"]) == (0, status)
    assert ('class="good"' in Path("week.html").read_text(encoding="utf-8")) == (status == "no rise")


def test_a_project_with_no_evaluator_says_so(scene, cli):
    ran = report(cli)
    assert (ran.code, "No evaluator is attached to app" in ran.out) == (0, True)


def test_a_summary_stays_short_and_leads_with_the_worst(scene):
    bad_release(scene)
    idle = [Watched(name=f"idle-{n}", rule_id=str(n), kind="code") for n in range(20)]
    lines = summary_view(ProjectReport(project="app", days=30, evaluators=[*idle, scene.watched(brief=True)]))
    assert lines[1].text == f"not-empty: failures rose from 3.3% to 45%, since {day(2)}."
    assert (len(lines), "15 more" in lines[-1].text) == (8, True)


def test_an_empty_answer_is_shown_as_one(scene, cli):
    scene.days(live(scene), [0], scored=1, failed=1, outputs={"answer": ""})
    assert "(empty)" in report(cli).out


def test_causes_stand_beside_a_rise_with_the_suspects_first():
    causes = [
        Cause(subject="shape", finding="clear", text="The traces kept their shape."),
        Cause(subject="model", finding="suspect", text="Its model changed."),
    ]
    watched = Watched(name="tone", rule_id="r", kind="judge", causes=causes)
    facts = findings_view(watched)[-1].facts
    assert list(facts.items()) == [("suspect", "Its model changed."), ("checked", "The traces kept their shape.")]


def test_only_a_web_address_becomes_a_link():
    failure = Failure(run_id="r", date=day(0), link="javascript:alert(1)")
    watched = Watched(name="tone", rule_id="r", kind="code", failures=[failure])
    page = report_page(ProjectReport(project="app", evaluators=[watched]))
    assert "a" not in {tag for tag, _ in Tags(page).found}
