"""The visible checks: can each typed answer be read, and does each function pass its examples?"""

from collections.abc import Callable
from typing import Any

from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.exercises.standalone.values import brief, close, imports_for, plain

Lines = list[tuple[bool, str]]  # whether all is well, and what to tell the student


def check_fields(typed: dict[str, str], forms: dict[str, Any], phrases: dict[str, str]) -> Lines:
    lines = []
    for name, form in forms.items():
        try:
            value = parse(typed.get(name, ""), form)
        except Unreadable:
            options = ", ".join(f'"{names[int(phrases["column"])]}"' for names in form.get("options", {}).values())
            wanted = phrases[form["kind"]].format(length=form.get("length"), options=options)
            lines.append((False, phrases["unreadable"].format(name=name, text=typed[name][:60], wanted=wanted)))
            continue
        shown = _as_understood(value, form, phrases)
        lines.append((value is not None, phrases["blank" if value is None else "read"].format(name=name, value=shown)))
    return lines


def _as_understood(value: Any, form: dict[str, Any], phrases: dict[str, str]) -> str:
    if isinstance(value, bool):
        return phrases["true" if value else "false"]
    if isinstance(value, float):
        return f"{value:.7g}".replace(".", phrases["point"])
    if isinstance(value, list | tuple):
        return (" <= " if form["kind"] == "split" else "; ").join(_as_understood(each, form, phrases) for each in value)
    return str(form["options"][value][int(phrases["column"])] if value in form.get("options", ()) else value)


def run_example(function: Callable[..., Any], check: dict[str, Any], example: dict[str, Any]) -> list[Any]:
    """The function's result, and the part of it that is compared."""
    import numpy

    libraries = {"np": numpy}
    exec(imports_for(" ".join(example["arguments"].values())), libraries)

    def arguments() -> dict[str, Any]:
        return {name: eval(source, libraries) for name, source in example["arguments"].items()}

    result = plain(function(*arguments().values()))
    try:
        return [result, plain(eval(check["probe"], {"np": numpy, "result": result, **arguments()}))]
    except Exception:  # a result of another shape
        return [result, None]


def check_example(
    check: dict[str, Any], example: dict[str, Any], outcome: Any, phrases: dict[str, str]
) -> tuple[bool, str]:
    """Judges what `run_example` returned, or else the text of what it raised."""
    call = f"{check['function']}({', '.join(example['arguments'].values())})"
    expected = brief(plain(example["answer"]))
    call = imports_for(f"{call} {expected}").replace("\n", "; ") + call
    if not isinstance(outcome, list) or len(outcome) != 2:
        return False, phrases["raised"].format(call=call, error=outcome)
    if close(outcome[1], plain(example["probed"]), check["tolerance"]):
        return True, call
    got = brief(outcome[0])[:500] + (phrases["no_return"] if outcome[0] is None else "")
    return False, phrases["differs"].format(call=call, got=got, expected=expected)


def report(lines: Lines) -> str:
    return "\n".join(f"{'✓' if well else '✗'} {text}" for well, text in lines)
