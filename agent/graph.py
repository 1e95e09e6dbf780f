"""The whole conversation as one state machine. Each step returns an outcome, and this table says where that leads."""

from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from .settings import Settings
from .steps import (
    approving,
    asides,
    attaching,
    backtesting,
    building,
    cases,
    correcting,
    discovering,
    drafting,
    examples,
    going_back,
    inspecting,
    interpreting,
    interview,
    labelling,
    permissions,
    proposing,
    review,
    ruling,
    sampling,
    side_writes,
    verdicts,
    visiting,
)
from .steps.nodes import Step, as_node
from .steps.services import Services
from .steps.state import Start, State

type Graph = CompiledStateGraph[State, None, Start, State]

# Outcomes that several steps share. Any step may also go "back", to ask the last question again.
ANYWHERE = {"stop": "finish", "interpret": "interpret", "permission": "ask_permission"}
CHANGES = {"change": "draft", "cases": "change_cases"}
REFUSALS = {"no": "approve_remove", "review": "review", "visit": "back_to_visit"}
VERDICTS = {
    "fault": "repair",
    "wrong": "ask_next",
    "backtest_first": "quote_backtest",
    "approve": "approve_config",
    "tested": "ask_next",
    "not_run": "price",
}

# Each node's id, its step, and the node that each outcome leads to.
# Saved conversations hold these ids: a step's function can be renamed, but its id stays for good.
# fmt: off
WORKFLOW: dict[str, tuple[Step, dict[str, str]]] = {
    # 1. Ask project
    "suggest_projects":  (inspecting.suggest_projects,  {"ask": "ask_project", "given": "inspect_traces"}),
    "ask_project":       (inspecting.ask_project,       {"next": "inspect_traces"}),
    # 2. Inspect traces
    "inspect_traces":    (inspecting.inspect_traces,    {"next": "read_roles", "mixed": "ask_group",
                                                         "no_experiment": "ask_agent", "visit": "open_visit"}),
    "ask_group":         (inspecting.ask_group,         {"next": "read_roles"}),
    "ask_agent":         (inspecting.ask_agent,         {"run": "try_agent", "skip": "read_roles"}),
    "try_agent":         (inspecting.try_agent,         {"next": "read_roles"}),
    "read_roles":        (inspecting.read_roles,        {"next": "interview", "ambiguous": "ask_answer_field"}),
    "ask_answer_field":  (inspecting.ask_answer_field,  {"next": "read_roles"}),
    # 3. Interview
    "interview":         (interview.interview,          {"more": "interview", "next": "propose",
                                                         "supplied": "count_flags"}),
    "begin_discovery":   (discovering.begin,            {"read": "quote_reading", "rule": "next_ruling"}),
    "quote_reading":     (discovering.quote_reading,    {"priced": "approve_reading", "free": "read_runs"}),
    "approve_reading":   (discovering.approve_reading,  {"yes": "read_runs", "no": "leave_discovery"}),
    "read_runs":         (discovering.read_runs,        {"next": "next_ruling"}),
    "next_ruling":       (ruling.next_ruling,           {"ask": "ask_ruling", "done": "ask_mode"}),
    "ask_ruling":        (ruling.ask_ruling,            {"next": "keep_ruling"}),
    "keep_ruling":       (ruling.keep_ruling,           {"next": "next_ruling"}),
    "ask_mode":          (discovering.ask_mode,         {"chosen": "take_mode", "read": "quote_reading",
                                                         "restore": "keep_ruling", "leave": "leave_discovery"}),
    "leave_discovery":   (discovering.leave,            {}),
    "take_mode":         (discovering.take_mode,        {"next": "propose"}),
    # 4. Propose
    "propose":           (proposing.propose,            {"next": "count_flags"}),
    "offer_catalogue":   (proposing.offer_catalogue,    {"next": "count_flags"}),
    "count_flags":       (proposing.count_flags,        {"next": "ask_choice"}),
    "ask_choice":        (proposing.ask_choice,         {"chosen": "draft", "other_concern": "propose",
                                                         "supplied": "count_flags"}),
    "take_queued":       (proposing.take_queued,        {"next": "draft"}),
    # 5. Approve config
    "draft":             (drafting.draft,               {"again": "draft", "needs_author": "ask_revision",
                                                         "gave_up": "offer_catalogue", **VERDICTS}),
    "retest":            (verdicts.retest,              {**VERDICTS}),
    "change_cases":      (cases.change_cases,           {"retest": "retest", "backtest": "quote_backtest"}),
    "approve_config":    (approving.approve_config,     {"yes": "build", "unread": "save_unread", **CHANGES,
                                                         **REFUSALS}),
    "ask_revision":      (approving.ask_revision,       {**CHANGES, **REFUSALS}),
    "repair":            (drafting.repair,              {"redraft": "draft", "ask": "ask_revision"}),
    "save_unread":       (approving.save_unread,        {}),
    # 6. Build
    "build":             (building.build,               {"next": "quote_backtest", "redraft": "draft",
                                                         "revised": "close_revision", **VERDICTS}),
    # 7. Backtest
    "quote_backtest":    (backtesting.quote_backtest,   {"next": "offer_backtest", "costly": "approve_cost",
                                                         "compulsory": "backtest"}),
    "offer_backtest":    (backtesting.offer_backtest,   {"yes": "backtest", "costly": "approve_cost", "no": "price"}),
    "approve_cost":      (backtesting.approve_cost,     {"yes": "backtest", "untested": "price", "tested": "ask_next",
                                                         **REFUSALS}),
    "backtest":          (backtesting.backtest,         {"costly": "approve_cost", **VERDICTS}),
    "ask_next":          (backtesting.ask_next,         {"continue": "price", "approve": "approve_config",
                                                         "label": "draw_runs", "improve": "quote_revision",
                                                         "save": "ask_dataset_name", "labels": "change_labels",
                                                         **CHANGES, **REFUSALS}),
    "change_labels":     (labelling.change_labels,      {"next": "ask_next", "relabel": "ask_label",
                                                         "weigh": "measure_agreement", "backtest": "quote_backtest"}),
    "draw_runs":         (labelling.draw_runs,          {"next": "ask_label", "done": "measure_agreement"}),
    "ask_label":         (labelling.ask_label,          {"next": "keep_label", "done": "measure_agreement"}),
    "keep_label":        (labelling.keep_label,         {"more": "ask_label", "done": "measure_agreement"}),
    "measure_agreement": (labelling.measure_agreement,  {"next": "ask_next"}),
    "quote_revision":    (backtesting.quote_revision,   {"next": "improve_judge", "costly": "approve_revision"}),
    "approve_revision":  (backtesting.approve_revision, {"yes": "improve_judge", "no": "ask_next"}),
    "improve_judge":     (backtesting.improve_judge,    {"better": "draft", "no_better": "ask_next",
                                                         "costly": "approve_revision"}),
    "ask_dataset_name":  (examples.ask_dataset_name,    {"next": "ask_references"}),
    "ask_references":    (examples.ask_references,      {"next": "approve_examples", "each": "ask_reference"}),
    "ask_reference":     (examples.ask_reference,       {"more": "ask_reference", "done": "approve_examples"}),
    "approve_examples":  (examples.approve_examples,    {"yes": "add_examples", "no": "after_examples"}),
    "add_examples":      (examples.add_examples,        {"next": "after_examples"}),
    "after_examples":    (examples.after_examples,      {"next": "ask_next", "visit": "back_to_visit"}),
    # 8. Set sampling
    "price":             (sampling.price,               {"project": "ask_sampling_rate", "dataset": "approve_attach"}),
    "ask_sampling_rate": (sampling.ask_sampling_rate,   {"paid": "ask_spend_limit", "free": "ask_backfill"}),
    "ask_spend_limit":   (sampling.ask_spend_limit,     {"next": "ask_backfill"}),
    "ask_backfill":      (sampling.ask_backfill,        {"next": "approve_attach"}),
    # 9. Attach
    "approve_attach":    (attaching.approve_attach,     {"yes": "attach", "idle_time": "plan_idle_time", **CHANGES,
                                                         **REFUSALS}),
    "attach":            (attaching.attach,             {"attached": "verify", "planned": "review",
                                                         "redraft": "draft", **VERDICTS}),
    "verify":            (attaching.verify,             {"next": "review", "no_score": "offer_wait",
                                                         "fault": "repair"}),
    "offer_wait":        (attaching.offer_wait,         {"yes": "verify", "no": "review"}),
    # 10. Review
    "review":            (review.review,                {"approve": "finish", "revise": "ask_revision",
                                                         "drop": "approve_remove", "next": "propose",
                                                         "queued": "take_queued", "queue": "plan_queue", **CHANGES}),
    "approve_remove":    (building.approve_remove,      {"yes": "remove", "no": "offer_another",
                                                         "nothing_built": "offer_another"}),
    "remove":            (building.remove,              {"next": "offer_another"}),
    "offer_another":     (review.offer_another,         {"yes": "propose", "no": "finish", "queued": "take_queued",
                                                         "reopen": "reopen"}),
    "finish":            (review.finish,                {"next": END}),
    # The return visit, to a project that has evaluators
    "open_visit":        (visiting.open_visit,          {"ask": "ask_visit", "add": "leave_visit"}),
    "ask_visit":         (visiting.ask_visit,           {"failures": "show_failures", "open": "open_failure",
                                                         "false_alarm": "check_meant", "real": "check_meant",
                                                         "report": "show_report", "fix": "take_up",
                                                         "switch": "plan_switch",
                                                         "queue": "plan_queue", "save": "gather_failures",
                                                         "add": "leave_visit", "done": "finish"}),
    "show_failures":     (visiting.show_failures,       {"next": "ask_visit"}),
    "open_failure":      (visiting.open_failure,        {"next": "ask_visit"}),
    "show_report":       (visiting.show_report,         {"next": "ask_visit"}),
    "gather_failures":   (visiting.gather_failures,     {"next": "ask_dataset_name"}),
    "check_meant":       (correcting.check_meant,       {"sure": "keep_corrections", "ask": "ask_which_failure"}),
    "ask_which_failure": (correcting.ask_which_failure, {"sure": "keep_corrections", "no": "ask_visit"}),
    "keep_corrections":  (correcting.keep_corrections,  {"next": "ask_visit"}),
    "take_up":           (correcting.take_up,           {"draft": "draft", "ask": "ask_revision"}),
    "close_revision":    (correcting.close_revision,    {"next": "plan_following"}),
    "back_to_visit":     (correcting.back_to_visit,     {"next": "ask_visit"}),
    "leave_visit":       (visiting.leave_visit,         {"next": "read_roles", "mixed": "ask_group"}),
    # Small writes, each with an approval of its own
    "plan_idle_time":    (side_writes.plan_idle_time,   {"ask": "approve_side"}),
    "plan_switch":       (side_writes.plan_switch,      {"ask": "approve_side"}),
    "plan_queue":        (side_writes.plan_queue,       {"ask": "approve_side"}),
    "plan_following":    (side_writes.plan_following,   {"ask": "approve_side"}),
    "approve_side":      (side_writes.approve_side_write, {"yes": "make_side_write", "no": "after_side_write"}),
    "make_side_write":   (side_writes.make_side_write,  {"next": "after_side_write"}),
    "after_side_write":  (side_writes.after_side_write, {}),
    # Before any step that calls the model
    "ask_permission":    (permissions.ask_permission,   {}),
    # From any question
    "interpret":         (interpreting.interpret,       {"aside": "answer_aside", "reopen": "reopen",
                                                         "leave_built": "approve_remove", "review": "review",
                                                         "discover": "begin_discovery", "visit": "back_to_visit"}),
    "reopen":            (going_back.reopen,            {"project": "suggest_projects", "group": "ask_group",
                                                         "answer_field": "read_roles", "interview": "interview",
                                                         "choice": "ask_choice", "after_backtest": "ask_next",
                                                         "sampling_rate": "price", "spend_limit": "ask_spend_limit",
                                                         "backfill": "ask_backfill"}),
    "answer_aside":      (asides.answer_aside,          {}),
}
# fmt: on


def build_graph(settings: Settings | None = None, checkpointer: BaseCheckpointSaver[Any] | None = None) -> Graph:
    services = Services(settings or Settings.load())
    graph = StateGraph(State, input_schema=Start)
    graph.add_edge(START, "suggest_projects")
    for node_id, (step, outcomes) in WORKFLOW.items():
        labels = {target: outcome for outcome, target in outcomes.items()}
        graph.add_node(node_id, as_node(node_id, step, services, ANYWHERE | outcomes), destinations=labels)
    return graph.compile(checkpointer, name="evalsmith")
