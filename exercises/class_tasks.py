"""Class tasks: the student writes a class, and calls on its instances are compared with the reference's."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from gabarito.exercises.code_item import Arguments, Function, definition_source, indented
from gabarito.exercises.expected import Accepts, AnyOf, Between, example_of
from gabarito.exercises.source_text import as_source
from gabarito.exercises.standalone.running import run_calls
from gabarito.exercises.task_options import DrawCases, check_options, checked_cases
from gabarito.exercises.tasks import Task


def calls(code: str, /, **values: Any) -> Arguments:
    """One case of a class task: Python that uses the class and `values`. Its last line gives what is compared.

    Example:
        calls("model = KNN(k); model.fit(X, y); model.predict(X_new)", k=3, X=X, y=y, X_new=X_new)
    """
    statements = ast.parse(code := textwrap.dedent(code).strip()).body
    if not statements or not isinstance(statements[-1], ast.Expr):
        raise ValueError(f"these calls must end in the value to compare, such as `model.predict(X_new)`: {code!r}")
    return "\n".join(ast.get_source_segment(code, statement) or "" for statement in statements), values


class ClassTask(Task):
    """See `class_task`. It is a task whose arguments are a sequence of calls and the values that they use."""

    kind = "class_task"
    can_be_needed = False

    def __init__(self, definition: type, *, cases: DrawCases, **options: Any) -> None:
        if not isinstance(definition, type):
            raise TypeError("@class_task goes above a class. For a function, use @task")
        super().__init__(definition, cases=checked_cases(definition, cases, _check_calls), **options)
        _check_calls(definition, self._examples, "each of `examples`")
        self.definition = definition
        self.reference, self.parameters = self.as_function(definition), ["calls", "values"]

    def as_function(self, definition: Any) -> Function:
        return lambda code, values: self._admitted(run_calls(self.id, definition, code, values))

    def model_in(self, path: Path) -> str:
        return definition_source(path, self.id)

    def mistake(self, function: Any) -> Any:
        """Registers a wrong class, named after it. It is usually a subclass of `definition`."""
        self.mistakes[function.__name__] = self.as_function(function)
        return function

    def vary(self, solution: Any, rare: Sequence[str] = (), **mistakes: Sequence[Mapping[str, Any]]) -> None:
        """Registers mistakes that are other values of the class attributes of `solution`."""

        def varied(code: str, values: dict[str, Any], **attributes: Any) -> Any:
            return self.as_function(type(self.id, (solution,), attributes))(code, values)

        super().vary(varied, rare, **mistakes)

    def stub(self, body: str) -> str:
        members = {name: each for base in reversed(self.definition.__mro__) for name, each in vars(base).items()}
        methods = [
            f"def {name}{_bare_signature(method)}:\n{indented(body)}"
            for name, method in members.items()
            if inspect.isfunction(method) and (name.endswith("__") or not name.startswith("_"))
        ]
        return f"class {self.id}:\n" + indented("\n\n".join(methods))

    def call_text(self, arguments: Arguments) -> str:
        code, values = arguments
        return "\n".join([*(f"{name} = {as_source(value)}" for name, value in values.items()), code])

    def pasteable(self, arguments: Arguments) -> str:
        # As global variables, the values would mend a method that says `X` where it means `self.X`.
        *steps, last = ast.parse(text := self.call_text(arguments)).body
        lines = [
            *(ast.get_source_segment(text, step) for step in steps),
            f"return {ast.get_source_segment(text, last)}",
        ]
        return "def try_calls():\n" + indented("\n".join(map(str, lines))) + "\n\ntry_calls()"

    def _admitted(self, value: Any) -> Any:
        """Lets a method say that several answers are right for one entry of a list, as for a row whose vote is tied."""
        entries = [self._admitted(entry) for entry in value] if type(value) in (list, tuple) else []
        if not any(isinstance(entry, AnyOf | Between | Accepts) for entry in entries):
            return value

        def fits(got: Any) -> bool:
            pairs = zip(got, entries, strict=True)
            return isinstance(got, list) and all(self.agrees(one, entry, ()) for one, entry in pairs)

        return Accepts(fits, [example_of(entry) for entry in entries])


def class_task(
    *,
    cases: DrawCases,
    examples: Sequence[Arguments] = (),
    tolerance: float = 1e-6,
    needs: Sequence[Task] = (),
    shortcuts: Sequence[str] = (),
) -> Callable[[type], ClassTask]:
    """Makes a task of a class. Its methods make the student's stub, except those named like `_helper`.

    Args:
        cases: `cases(rng)` gives `{group: [calls(...), ...]}`. Groups are scored as in `task`.
        examples: The `calls(...)` of the visible check. By default two cases from a public seed.
        tolerance: Absolute and relative, for numbers.
        needs: Tasks whose functions the class may call, and whose mistakes do not cost again here.
        shortcuts: Library code that earns no credit when called, such as "sklearn.neighbors".
    """
    check_options(cases, needs, shortcuts)
    return partial(ClassTask, cases=cases, examples=examples, tolerance=tolerance, needs=needs, shortcuts=shortcuts)


def _check_calls(_definition: Function, cases: Iterable[Any], what: str) -> None:
    if not all(isinstance(case, tuple) and [type(each) for each in case] == [str, dict] for case in cases):
        raise TypeError(f'{what} must be made with `calls`. Write calls("model = ...; model.predict(X)", X=X)')


def _bare_signature(method: Function) -> inspect.Signature:
    parameters = inspect.signature(method).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
