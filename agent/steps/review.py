"""Step 10: explain what now stands, and decide what comes next."""

from ..common.display import Facts, Table, counted
from ..evaluators.spec import Judge
from ..views.evaluators import about
from ..views.rules import percent
from .approving import change_request
from .asking import ask, offer
from .questions import Answer, Question, chosen, explicit, options
from .services import Services
from .state import State, known

REVIEW_OPTIONS = options(
    approve="keep it, and finish", revise="change it", drop="remove it", next="add another evaluator"
)
_STATUS = {"planned": "planned (dry run)", "attached": "attached, no score yet", "scoring": "scoring"}


def review(state: State, _: Services) -> str:
    question = Question(
        key="review",
        text="Is this what you wanted?",
        details=[_summary(state)],
        options=REVIEW_OPTIONS,
        default="approve",
        why="Next reuses what the traces showed, and proposes another dimension.",
    )

    def understand(answer: Answer) -> str:
        if picked := "approve" if explicit(answer.text) else chosen(answer.text, REVIEW_OPTIONS):
            return picked
        if not answer.draft and (answer.by == "script" or " " not in answer.text):
            raise ValueError("Answer approve, revise, drop or next.")
        state.work.request = change_request(answer)
        return "change"

    return ask(state, question, understand)


def offer_another(state: State, _: Services) -> str:
    why = "The traces and your answers are kept, so the next one is quick."
    return (
        "yes" if offer(state, "another", "Look at other evaluators?", default=state.by != "script", why=why) else "no"
    )


def finish(state: State, _: Services) -> str:
    work = state.work
    if state.planned_writes:
        rows = [[f"{write.action} {write.object}", write.name, write.detail] for write in state.planned_writes]
        state.shown.append(
            Table(title="Dry run: these writes were not made", columns=["Write", "Name", "Detail"], rows=rows)
        )
    if work.built and work.evaluator_id and not work.rule_id and not state.dry_run and not work.live_rule:
        state.say(
            f"{work.built.name} exists with no rule. To remove it: evalsmith delete {work.evaluator_id}", "warning"
        )
    for built in state.evaluators:
        state.say(f"{built.name}: {_STATUS[built.status]}. Saved as {built.file}.", "good")
    return "next"


def _summary(state: State) -> Facts:
    work, evaluator = state.work, known(state.work.built)
    built = next(each for each in state.evaluators if each.name == evaluator.name)
    facts = {"id": built.id or "none yet", "status": _STATUS[built.status], "measures": built.dimension}
    if work.candidate and known(work.draft).origin != "file":
        facts |= {name: text for name, text in about(work.candidate).items() if name != "why"}
    elif isinstance(evaluator, Judge):
        facts |= {"score": f"{evaluator.score}; higher is better", "reads": ", ".join(evaluator.variables.values())}
    agreement = work.report.agreement if work.report else None
    limits = [
        "It sees no child runs.",
        "A judge can differ between calls, and skips errored runs." * isinstance(evaluator, Judge),
        "It was not backtested." * (not work.report or not work.report.results),
        f"It agrees with {agreement.labelled - agreement.mistakes} of your {counted(agreement.labelled, 'label')}."
        if agreement and agreement.labelled
        else "You have not checked it with labels.",
    ]
    facts |= {
        "sampling": f"{percent(built.sampling_rate)} of {known(state.target)}",
        "limits": " ".join(filter(None, limits)),
    }
    return Facts(title=f"{built.name} ({built.kind})", facts=facts)
