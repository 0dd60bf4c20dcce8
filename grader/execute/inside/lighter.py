"""Takes off IPython's shell what would cost a fork more than most cells do, and what no notebook can tell."""

from typing import Any

from IPython.core.compilerop import CachingCompiler


class Compiler(CachingCompiler):
    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"<ipython-input-{number}-{hash(transformed_code) % 16**12:012x}>"  # IPython's digest needs OpenSSL.


def unwatch_traits(shell: Any) -> None:
    """Makes plain attributes of the traits that every cell uses, and that nobody observes."""
    history = "shell input_hist_parsed input_hist_raw db_input_cache db_cache_size _i00 _i _ii _iii"
    parts = "history_manager magics_manager builtin_trap display_trap"
    for owner, names in (
        (shell.history_manager, history),
        (shell.displayhook, "exec_result"),
        (shell.display_trap, "hook"),
        (shell, f"{parts} execution_count last_execution_succeeded last_execution_result"),
    ):
        kind, values = type(owner), {name: getattr(owner, name) for name in names.split() if owner.has_trait(name)}
        owner.__class__ = type(kind.__name__, (kind,), dict.fromkeys(values) | {"__module__": kind.__module__})
        vars(owner).update(values)
