"""Makes runs of a log: questions with answers, lists of messages, or one message a record."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

from ...common.records import Json
from ..reading.names import name_score, names_another_exchange
from ..reading.portable import messages_in, text_of
from ..run import UNANSWERED, UUID_TEXT, thread_of
from .chats import (
    DETAILS,
    LoggedTurn,
    as_messages,
    in_known_form,
    is_conversation,
    listed_messages,
    turns_of,
    with_one_reply,
    with_one_request,
)
from .columns import ASKERS, CONVERSATION_KEYS, answer_key, exchange_keys, fit_as_request, names_a_reference, snake_case
from .exchanges import exchange_run
from .log_fields import LogFields, is_read
from .log_ids import LogIds, digest_of
from .log_notes import LogNotes
from .snapshots import Snapshots, words_of
from .speakers import role_of
from .times import is_iso, runs_backwards

_NO_REPLY = "the user got no reply at all in {}. Each is a run with an empty answer."
_BESIDE_NO_REPLY = 'chats with no reply have {} beside them. If that holds the reply, call it "response".'


class Log:
    """One file. A run without an id gets one from its words, which holds when the file is sorted, moved or grows."""

    def __init__(self, stem: str, ids: LogIds, notes: LogNotes) -> None:
        self._ids, self._notes = ids, notes
        self._named_id = stem if UUID_TEXT.fullmatch(stem) else None
        self._snapshots = Snapshots()
        self._run_ids: dict[str, str] = {}
        """Of the turns of records, by their thread and all the words up to their end."""
        self._only_history: set[str] = set()
        self.superseded: set[str] = set()
        """Runs that a later record gave again, under an id of its own."""

    def runs_of(self, thread: str | None, messages: Iterable[Json]) -> Iterator[Json]:
        """`langsmith-fetch` gives a trace's id only as the name of its file."""
        return self._conversation(turns_of(messages), LogFields({} if thread else {"id": self._named_id}), thread)

    def runs_in(self, value: Any, thread: str | None = None) -> Iterator[Json]:
        if isinstance(value, dict):
            yield from self._runs_in_record(value, thread)
        elif is_conversation(value) and not _lists_exchanges(value):
            yield from self._snapshot(listed_messages(_oldest_first(value), self._notes), LogFields({}), thread)
        elif isinstance(value, list):
            for item in value:
                yield from self.runs_in(item, thread)

    def _runs_in_record(self, record: Json, thread: str | None) -> Iterator[Json]:
        chats = [key for key, value in record.items() if is_conversation(value)]
        answered = [key for key in chats if _is_answered(record[key]) and not names_another_exchange(key)]
        if _has_only_failed(record):
            record = record | {"output": None}
        keys = exchange_keys(record)
        if keys and keys[1] in chats and not _is_answered(record[keys[1]]):
            keys = None  # only the user speaks there
        if (
            keys
            and chats
            and snake_case(keys[0]) in ASKERS
            and keys[0] not in chats
            and not _is_answered(record[chats[0]])
        ):
            keys = None  # the request is among the messages, and this is someone's name
        if not keys and not chats:
            keys = _keys_by_speaker(record)
        if keys and not answered and not _lists_exchanges(record[keys[1]]):
            yield exchange_run(record, *keys, thread, self._ids)
        elif len(chats) > 1 and not keys and not any(map(_names_a_part, chats)):
            for key in chats:  # each is kept under its own id, or its user's
                yield from self.runs_in(record[key], f"{thread}-{key}" if thread else key)
        elif chats:
            key = (answered or chats)[0]
            rest = {name: value for name, value in record.items() if name != key}
            messages = listed_messages(_oldest_first(record[key]), self._notes)
            messages += _taken_from(rest, messages) if messages else []
            if not any(role_of(message) == "assistant" for message in messages):
                for name in filter(_may_be_a_reply, rest):
                    self._notes.name(_BESIDE_NO_REPLY, name)
            yield from self._snapshot(messages, LogFields(rest), thread)
        else:
            thread = LogFields(record).thread or thread
            for value in record.values():
                yield from self.runs_in(value, thread)

    def _snapshot(self, messages: list[Json], fields: LogFields, thread: str | None) -> Iterator[Json]:
        """A record's conversation, less the turns that other records have given."""
        turns = list(turns_of(messages))
        if fields.names_one_trace or not turns:
            yield from self._conversation(_as_one_turn(turns), fields, thread)
            return
        words, named = words_of(turns), fields.thread or thread
        thread = named or self._snapshots.thread_continued_by(words)
        repeated = self._snapshots.repeated(thread, words)
        so_far = ""
        for place, run in enumerate(self._conversation(turns, fields, thread, repeated)):
            thread = thread_of(run)
            so_far = digest_of(so_far or thread, words[place])
            if place < repeated:
                continue
            earlier = self._run_ids.get(so_far)
            # A lone exchange that comes again was said again. With more around it, it is the same one.
            if earlier and (earlier in self._only_history or len(turns) > 1 or turns[-1].unanswered):
                self._only_history.discard(earlier)
                if fields.id:
                    self.superseded.add(earlier)
                else:
                    run["id"] = earlier
            elif place < len(turns) - 1:
                self._only_history.add(run["id"])
            self._run_ids[so_far] = run["id"]
            yield run
        self._snapshots.add(thread or "", words, is_named=bool(named))

    def _conversation(
        self, turns: Iterable[LoggedTurn], fields: LogFields, thread: str | None, repeated: int = 0
    ) -> Iterator[Json]:
        """A run a turn. The conversation's own id goes to the last, which is where a thread's score and label go."""
        thread = fields.thread or thread
        digest = thread or fields.id
        instructions: list[Json] = []
        for place, (turn, following) in enumerate(pairwise(chain(turns, [None]))):
            assert turn
            digest = digest_of(digest, [text_of(message) for message in turn.asked + turn.answered[:1]])
            run_id = digest if following else fields.id or digest
            if place >= repeated:
                run_id = self._ids.unique(run_id)
            thread = thread or (self._ids.unique(f"thread-{fields.id}") if fields.id else run_id)
            run: Json = fields.as_run(thread) | {"id": run_id}
            if following:  # an error, tokens and feedback are the conversation's, and count once
                run = {key: run[key] for key in ("id", "name", "start_time", "extra")}
            # A message that had a record to itself brings that record's tokens, rating and the like.
            details = [each.pop(DETAILS) for each in (*turn.asked, *turn.answered, *turn.unanswered) if DETAILS in each]
            if any(details):
                run = LogFields.of_turn(details).as_run(thread) | {"id": run_id}
            run["start_time"] = run["start_time"] or LogFields(turn.asked[-1]).time
            if turn.unanswered:
                run["extra"][UNANSWERED] = list(turn.unanswered)
            own_instructions = [message for message in turn.asked if role_of(message) == "system"]
            asked = turn.asked if own_instructions else instructions + turn.asked
            instructions = own_instructions or instructions
            self._notes.count(_NO_REPLY, "conversation", not turn.answered)
            request, reply = with_one_request(asked), with_one_reply(turn.answered)
            yield run | {"inputs": {"messages": request}, "outputs": {"messages": reply}}


def _as_one_turn(turns: list[LoggedTurn]) -> list[LoggedTurn]:
    """In one trace, the earlier turns are the history that it was given."""
    history = [message for turn in turns[:-1] for message in turn.asked + turn.answered]
    return [last._replace(asked=history + last.asked) for last in turns[-1:]]


def _taken_from(fields: Json, messages: list[Json]) -> list[Json]:
    """Removes from a record's other fields the messages that end its conversation, such as a `response`."""
    names = [name for name, value in fields.items() if value and not names_a_reference(name)]
    answer = answer_key(names)
    if not answer:
        replies = _holding_a_reply(_speakers_in(fields))
        if len(replies) != 1 or role_of(messages[-1]) == "assistant":
            return []
        return [in_known_form(message) for _, message in messages_in(fields.pop(replies[0]))]
    if role_of(messages[-1]) != "assistant" or not text_of(messages[-1]):
        return as_messages("assistant", fields.pop(answer))
    keys = exchange_keys(names)
    if not keys or fit_as_request(keys[0]) == 1:  # beside messages, `user` is someone's name
        return []
    said = {text_of(message) for message in messages}
    if text_of(fields[keys[0]]) in said and text_of(fields[keys[1]]) in said:
        return []
    return as_messages("user", fields.pop(keys[0])) + as_messages("assistant", fields.pop(keys[1]))


def _keys_by_speaker(record: Json) -> tuple[str, str] | None:
    """Under whatever names, a call to a model is one field of messages that end on the user, and one with its reply."""
    speakers = _speakers_in(record)
    asking = [key for key, roles in speakers.items() if "user" in roles and roles[-1] != "assistant"]
    answering = _holding_a_reply(speakers)
    return (asking[0], answering[0]) if len(asking) == len(answering) == 1 else None


def _holding_a_reply(speakers: dict[str, list[str]]) -> list[str]:
    return [key for key, roles in speakers.items() if set(roles) == {"assistant"}]


def _speakers_in(record: Json) -> dict[str, list[str]]:
    """By field, of those that are about this exchange."""
    own = (key for key in record if not names_a_reference(key) and not names_another_exchange(key))
    return {key: [role for role, _ in messages_in(record[key])] for key in own}


def _may_be_a_reply(key: str) -> bool:
    return not is_read(key) and name_score(key, "answer") is not None


def _names_a_part(key: str) -> bool:
    """Of one conversation, as `messages` and `history` do."""
    return snake_case(key).endswith(CONVERSATION_KEYS) or names_another_exchange(key)


def _oldest_first(messages: list[Any]) -> list[Any]:
    """An API may list the newest first."""
    ends = [LogFields(each).time for each in (messages[0], messages[-1]) if isinstance(each, dict)]
    return messages[::-1] if runs_backwards([time for time in ends if time and is_iso(time)]) else messages


def _is_answered(messages: list[Any]) -> bool:
    return role_of(in_known_form(messages[-1])) != "user"


def _has_only_failed(record: Json) -> bool:
    """Such a record has an error in place of an answer."""
    return bool(record.get("error")) and not exchange_keys(record) and any(fit_as_request(key) > 1 for key in record)


def _lists_exchanges(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) and exchange_keys(item) for item in value[:1])
