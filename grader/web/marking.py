"""The marking page, and the lists that lead to it. A marker sees no student's name here, and no total."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import PurePosixPath
from statistics import fmean
from typing import Any

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gabarito.errors import InputError
from gabarito.grader.desk.links import Holder
from gabarito.grader.desk.marking.leases import Leases
from gabarito.grader.desk.marking.markers import Markers, Place, allows
from gabarito.grader.desk.marking.pile import ONLY, NotSaved, Only, Pile, Stale
from gabarito.grader.desk.marking.question import QuestionPile
from gabarito.grader.desk.marking.shown import handed_in, needs_files
from gabarito.grader.web.visit import download, open_to, visit
from gabarito.templates.phrases import say
from gabarito.templates.typeset import typeset

blueprint = Blueprint("marking", __name__, url_prefix="/marking")
_ROWS = 100


@blueprint.errorhandler(NotSaved)
def _not_saved(error: NotSaved) -> ResponseReturnValue:
    return {"error": error.reason, "message": told(error)}, 409 if isinstance(error, Stale) else 422


@blueprint.get("")
@open_to("marker", "instructor")
def home() -> ResponseReturnValue:
    current, rows = visit(), []
    for name, offered in current.view.offered.items():
        try:
            piles = [(each, each.progress()) for each in _piles(name).values()]
        except InputError:  # One assignment's faulty file must not hide the others. Its own page says what is wrong.
            piles = None
        if piles is None or (piles := [each for each in piles if each[0].is_for_people or each[1].waiting]):
            rows.append((offered.assignment, piles))
    rows.sort(key=lambda row: not any(progress.waiting for _, progress in row[1] or ()))
    return current.page("marking/home", rows=rows)


@blueprint.get("/assignments/<name>")
@open_to("marker", "instructor")
def assignment(name: str) -> ResponseReturnValue:
    piles = [(each, each.progress(), _means(each)) for each in _piles(name).values()]
    first = [row for row in piles if row[0].is_for_people or any((row[1].waiting, row[1].flagged, row[1].appealed))]
    rest = [row for row in piles if row not in first]
    return visit().page("marking/assignment", assignment=visit().offered(name).assignment, first=first, rest=rest)


@blueprint.get("/assignments/<name>/mark")
@open_to("marker", "instructor")
def mark(name: str) -> ResponseReturnValue:
    pile, offered = _pile(name, refresh=True), visit().offered(name)
    at, has_list = request.args.get("at", ""), isinstance(pile, QuestionPile)
    return visit().page(
        "marking/mark", assignment=offered.assignment, pile=pile, only=_only(), at=at, has_list=has_list
    )


@blueprint.post("/assignments/<name>/next")
@open_to("marker", "instructor")
def deal(name: str) -> ResponseReturnValue:
    """Gives the unit `at` a handle, or else the next `after` one. The page says which units it is to `keep`.

    With `take_back`, the marker's other pages first lose the units that they have open.
    """
    room, form, pile, other = visit().desk.marking, request.form, _pile(name), ""
    leases, person = _leases(name, pile), _who().person
    if form.get("take_back"):
        leases.take_back(person)
    if at := form.get("at"):
        unit, other = room.open(name, pile, at, _who(), leases)
    else:
        asked = (_only(), _who(), leases, form.get("after", ""), form.getlist("keep")[:4])
        # Before saying that nothing is left, look for what has come in since the page was opened.
        unit = room.deal(name, pile, *asked) or room.deal(name, pile := _pile(name, refresh=True), *asked)
    return {
        "unit": unit and asdict(unit),
        "warning": _also_open(other),
        "can_take_back": not unit and not leases.left_elsewhere(person).isdisjoint(pile.handles(_only())),
        "progress": _progress(pile),
    }


@blueprint.post("/assignments/<name>/hold")
@open_to("marker", "instructor")
def hold(name: str) -> ResponseReturnValue:
    """Warns the page if the unit that it shows, which is the first to `keep`, has gone to another page."""
    pile, keep = _pile(name), request.form.getlist("keep")[:4]
    (leases := _leases(name, pile)).hold(keep)
    return {"warning": _also_open(leases.taken().get(keep[0], "") if keep else ""), "progress": _progress(pile)}


@blueprint.post("/assignments/<name>/save")
@open_to("marker", "instructor")
def save(name: str) -> ResponseReturnValue:
    pile = _pile(name)
    return {"undo": pile.save(request.form, _who()), "progress": _progress(pile)}


@blueprint.post("/assignments/<name>/undo")
@open_to("marker", "instructor")
def undo(name: str) -> ResponseReturnValue:
    _pile(name).undo(request.form.get("token", ""), _who())
    return {}


@blueprint.post("/assignments/<name>/line")
@open_to("marker", "instructor")
def line(name: str) -> ResponseReturnValue:
    """An edit that would rescore anybody is made only once the form has `agreed` to how many."""
    edited, changes = _question(name).edit_line(request.form, _who())
    if changes is None:
        return {"line": edited.line}
    fall = sum(change < 0 for change in changes.values())
    return {
        "rescored": len(changes),
        "message": _say("rescores", marks=len(changes), fall=fall, rise=len(changes) - fall),
    }


@blueprint.get("/assignments/<name>/answers")
@open_to("marker", "instructor")
def answers(name: str) -> ResponseReturnValue:
    current, pile = visit(), _question(name, refresh=True)
    every, rubric, by, line = pile.answers(), pile.rubric(), request.args.get("by"), request.args.get("line")
    marks = {handle: each.mark for handle, each in every.items() if each.mark}
    ticked = {
        handle: [each for each in rubric.rubrics.now(mark.lines) or () if each.key and not each.removed]
        for handle, mark in marks.items()
    }
    having = defaultdict(set)
    for handle, lines in ticked.items():
        for each in lines:
            having[each.line].add(handle)
    shown = [
        every[each]
        for each in pile.handles("all")
        if each in every and (not line or each in having[line]) and (not by or (each in marks and marks[each].by == by))
    ]
    last = max(-(-len(shown) // _ROWS), 1)
    number = min(max(request.args.get("page", 1, int), 1), last)
    return current.page(
        "marking/answers",
        assignment=current.offered(name).assignment,
        pile=pile,
        rows=[
            (each, ticked.get(each.handle, []), pile.excerpt_of(each))
            for each in shown[(number - 1) * _ROWS : number * _ROWS]
        ],
        lines=[(each, len(having[each.line])) for each in rubric.lines[1:]],
        chosen={"by": by, "line": line, "names": request.args.get("names")},
        typeset=typeset,
        number=number,
        last=last,
        roster=current.view.roster if _who().role == "instructor" and "names" in request.args else None,
    )


@blueprint.get("/assignments/<name>/file")
@open_to("marker", "instructor")
def file(name: str) -> ResponseReturnValue:
    """A file that may hold an answer that we could not read. Its own name often has its student's in it."""
    pile, handle, number = _question(name), request.args.get("at", ""), request.args.get("number", 0, int)
    marking = pile.board.read([(pile.answers().get(handle) or abort(404)).student]).get(handle) or abort(404)
    files = dict(enumerate(handed_in(marking).items(), 1)) if needs_files(marking) else {}
    own_name, content = files.get(number) or abort(404)
    return download(f"{handle[:6]}-{number}{PurePosixPath(own_name).suffix}", content)


@blueprint.get("/assignments/<name>/owner")
@open_to("instructor")
def owner(name: str) -> ResponseReturnValue:
    """The marking page itself never says whose an answer is."""
    answer = _question(name).answers().get(request.args.get("at", "")) or abort(404)
    return redirect(url_for(".student", name=name, student=answer.student))


@blueprint.get("/assignments/<name>/students/<student>")
@open_to("instructor")
def student(name: str, student: str) -> ResponseReturnValue:
    """Lists a student's answers, or leads straight to that to one `item`."""
    current, rows = visit(), {}
    offered = current.offered(name)
    for pile in current.desk.marking.questions(offered).values():
        if (answer := pile.board.answer_of(student, pile.item)) and answer.question == pile.key:
            address = url_for(".mark", name=name, question=pile.key, only="all", at=answer.handle, alone=1)
            rows[pile.item] = (pile.title, answer, address)
    if item := request.args.get("item"):
        return redirect((rows.get(item) or abort(404))[2])
    who = current.view.roster.get(student) or abort(404)
    readings = current.desk.marking.readings(offered, student)
    return current.page(
        "marking/student", assignment=offered.assignment, student=who, rows=rows.values(), readings=readings
    )


def told(error: NotSaved) -> str:
    return _say(error.reason, **error.values)


def _say(phrase: str, /, **values: Any) -> str:
    language = visit().view.course.settings.language
    if "marker" in values:
        values["marker"] = say("causes.person", language, name=values["marker"])
    return say(f"marking.{phrase}", language, **values)


def _who() -> Holder:
    return visit().holder or abort(401)


def _only() -> Only:
    asked = request.values.get("only", "waiting")
    allowed = ONLY if _who().role == "instructor" else ("waiting", "all")
    return next((each for each in allowed if each == asked), None) or abort(403)


def _piles(name: str) -> dict[str, Pile]:
    """Those that the visitor may mark."""
    offered, limits = visit().offered(name), _limits()
    if limits is not None and name not in (assignment for assignment, _ in limits):
        return {}
    return {key: each for key, each in visit().desk.marking.piles(offered).items() if allows(limits, name, key)}


def _pile(name: str, *, refresh: bool = False) -> Pile:
    offered, key = visit().offered(name), request.values.get("question", "")
    if not allows(_limits(), name, key):
        abort(403)
    if pile := visit().desk.marking.pile(offered, key, refresh=refresh):
        return pile
    if request.method == "GET":
        abort(404)
    raise NotSaved("not_graded")


def _limits() -> set[Place] | None:
    return Markers(visit().desk.store, visit().links).limits(_who())


def _question(name: str, *, refresh: bool = False) -> QuestionPile:
    return pile if isinstance(pile := _pile(name, refresh=refresh), QuestionPile) else abort(404)


def _leases(name: str, pile: Pile) -> Leases:
    page = f"{_who().person} {request.form.get('page', '')[:40]}"
    # A marker who is looking through the answers must not keep one from the instructor's queues.
    queue = f"{pile.key} {only}" if (only := _only()) in ("flagged", "appealed") else pile.key
    return Leases(visit().desk.store, name, queue, page, visit().now)


def _also_open(person: str) -> str:
    """The warning that this person, if any, has a unit open in another page."""
    if person == _who().person:
        return _say("open_in_own_page")
    return _say("open_elsewhere", marker=person) if person else ""


def _progress(pile: Pile) -> dict[str, object]:
    progress = pile.progress()
    left = {"flagged": progress.flagged, "appealed": progress.appealed}.get(_only(), progress.waiting)
    return {
        "done": progress.total - left,
        "total": progress.total,
        "text": _say("left", left=left, total=progress.total),
    }


def _means(pile: Pile) -> list[tuple[str, int, float]] | None:
    """For the instructor: each marker, with how many marks they gave and their mean."""
    if not isinstance(pile, QuestionPile):
        return None
    scores = defaultdict(list)
    for each in pile.answers().values() if _who().role == "instructor" else ():
        if each.mark and each.item.score is not None:
            scores[each.mark.by].append(each.item.score)
    return [(name, len(given), fmean(given)) for name, given in sorted(scores.items())]
