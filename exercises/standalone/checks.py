"""The visible checks: can each typed answer be read, and does each function pass its examples?"""

from collections.abc import Callable
from typing import Any

from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.exercises.standalone.predictions import try_on_training_table
from gabarito.exercises.standalone.running import run_and_show, run_calls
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

    if (way := check.get("way")) == "predict":
        return [try_on_training_table(function, check), None]
    libraries = {"np": numpy}
    exec(imports_for(" ".join(example["arguments"].values())), libraries)

    def arguments() -> dict[str, Any]:
        return {name: eval(source, libraries) for name, source in example["arguments"].items()}

    if way == "show":
        run_and_show(function, *arguments().values())
        return [None, None]
    if way == "class":
        result = plain(run_calls(check["function"], function, *arguments().values()))
    else:
        result = plain(function(*arguments().values()))
    try:
        return [result, plain(eval(check["probe"], {"np": numpy, "result": result, **arguments()}))]
    except Exception:  # a result of another shape
        return [result, None]


def check_example(
    check: dict[str, Any], example: dict[str, Any], outcome: Any, phrases: dict[str, str]
) -> tuple[bool, str]:
    """Judges what `run_example` returned, or else the text of what it raised."""
    call = example.get("call") or f"{check['function']}({', '.join(example['arguments'].values())})"
    expected = brief(plain(example.get("answer")))
    call = imports_for(f"{call} {expected}").replace("\n", "; ") + call
    if not isinstance(outcome, list) or len(outcome) != 2:
        return False, phrases["raised"].format(call=call, error=outcome)
    if check.get("way") == "predict":
        return _about_predictions(call, outcome[0], check, phrases)
    if "probed" not in example or close(outcome[1], plain(example["probed"]), check["tolerance"]):
        return True, example.get("summary", call)
    got = brief(outcome[0])[:500] + (phrases["no_return"] if outcome[0] is None else "")
    return False, phrases["differs"].format(call=call, got=got, expected=expected)


def _about_predictions(call: str, found: Any, check: dict[str, Any], phrases: dict[str, str]) -> tuple[bool, str]:
    if "problem" in found:
        return False, f"{call}\n  {phrases[found['problem']]}"
    if found["unusable"]:
        return False, f"{call}\n  {phrases['some_unusable']} {phrases['not_' + check['predicts']]}"
    value = f"{found.get('value', 0):.4f}".replace(".", phrases["point"])
    phrase = phrases["measured" if "value" in found else "predicted"]
    return True, phrase.format(rows=found["rows"], metric=check["metric_name"], value=value)


def report(lines: Lines) -> str:
    return "\n".join(f"{'✓' if well else '✗'} {text}" for well, text in lines)
