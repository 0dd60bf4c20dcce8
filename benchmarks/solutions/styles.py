"""One style's solutions as a student's notebook would hold them, and their mutants."""

import ast
import copy
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

STYLES = ("loops", "vectors", "idioms")
TOPICS = ("measures", "trees", "ensembles")
OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
_BOTH_WAYS = "min:max argmin:argmax minimum:maximum any:all mean:median zeros:ones left:right L:R"
_ONE_WAY = (
    "sum:max log:log2 log2:log log1p:log exp:expm1 var:std nansum:sum unique:sort set:list sorted:list reversed:list "
    "idxmin:idxmax fmean:median median_low:mean nanmean:nansum fsum:max sign:abs abs:float"
)
SWAPS = dict(pair.split(":") for pair in f"{_BOTH_WAYS} {_ONE_WAY}".split())
SWAPS |= dict(pair.split(":")[::-1] for pair in _BOTH_WAYS.split())


class Mutant(NamedTuple):
    style: "Style"
    task: str
    function: str
    position: int  # in `ast.walk` of the function
    replacement: ast.AST

    def definition(self) -> ast.AST:
        definition = copy.deepcopy(self.style.functions[self.function])
        target, replacement = list(ast.walk(definition))[self.position], self.replacement

        class Replace(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                return replacement if node is target else self.generic_visit(node)

        return Replace().visit(definition)

    def load(self) -> Callable[..., Any]:
        names = self.style.load()
        exec(ast.unparse(self.definition()), names)
        return names[self.task]

    def __str__(self) -> str:
        before = ast.unparse(self.style.functions[self.function]).splitlines()
        changed = [line.strip() for line in ast.unparse(self.definition()).splitlines() if line not in before]
        original = ast.unparse(list(ast.walk(self.style.functions[self.function]))[self.position])
        return f"{self.task}, {self.style.name}, in {self.function}: {' '.join(changed)}  # was {original}"


class Style:
    def __init__(self, name: str, tasks: Collection[str]) -> None:
        self.name, self._tasks = name, tasks
        body = [
            statement
            for topic in TOPICS
            for statement in ast.parse(Path(__file__).with_name(f"{name}_{topic}.py").read_bytes()).body[1:]
            if not ast.unparse(statement).startswith("from solutions.")
        ]
        self.functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
        self._imports = list(dict.fromkeys(ast.unparse(node) for node in body if not isinstance(node, ast.FunctionDef)))
        self._code = compile(ast.Module(body, []), name, "exec")

    def load(self) -> dict[str, Any]:
        names: dict[str, Any] = {"__name__": self.name}
        exec(self._code, names)
        return names

    def parts(self, task: str) -> list[str]:
        """The task's function and its helpers, but not the other tasks' functions."""
        found = [task]
        for function in found:
            used = {node.id for node in ast.walk(self.functions[function]) if isinstance(node, ast.Name)}
            found += sorted(used & self.functions.keys() - {*found, *self._tasks})
        return found

    def cell(self, task: str) -> str:
        return "\n".join([*self._imports, *(ast.unparse(self.functions[name]) for name in self.parts(task))])

    def mutants(self, task: str) -> Iterator[Mutant]:
        for function in self.parts(task):
            for position, node in enumerate(ast.walk(self.functions[function])):
                yield from (Mutant(self, task, function, position, changed) for changed in variations(node))


def variations(node: ast.AST) -> list[ast.AST]:
    def having(**fields: Any) -> ast.AST:
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op):
            return [having(op=other()) for other in OPERATORS.get(type(op), [])]
        case ast.Compare(ops=[op]):
            return [having(ops=[other()]) for other in OPERATORS[type(op)]]
        case ast.UnaryOp(operand=operand):
            return [operand]
        case ast.Constant(value=bool(value)):
            return [having(value=not value)]
        case ast.Constant(value=int(value) | float(value)):
            return [having(value=value + 1), having(value=value - 1)]
        case ast.Constant(value=str(value)) if value in SWAPS:
            return [having(value=SWAPS[value])]
        case ast.Attribute(attr=name) if name in SWAPS:
            return [having(attr=SWAPS[name])]
        case ast.Name(id=name, ctx=ast.Load()) if name in SWAPS:
            return [having(id=SWAPS[name])]
        case ast.Call(args=[first, second, *rest]):
            return [having(args=[second, first, *rest])]
        case ast.Break():
            return [ast.Continue()]
    return []
