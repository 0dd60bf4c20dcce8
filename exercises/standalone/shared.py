"""`gabarito_show` in the notebook that a whole class shares: it shows a student's questions and runs their code."""

import base64
import html
import re
from typing import Any
from uuid import uuid4

from gabarito.exercises.standalone.notebook import NotebookChecks
from gabarito.exercises.standalone.vault import SPECIAL_FENCE, unlock


def figure_html(svg: str) -> str:
    """A picture in HTML is the one form of SVG that both Colab and an untrusted JupyterLab notebook show."""
    title = re.search(r"<title>([^<\"]*)", svg)
    encoded = base64.b64encode(svg.encode()).decode()
    return f'<img alt="{title[1] if title else ""}" src="data:image/svg+xml;base64,{encoded}">'


class Session:
    """What has been shown and run for one id since it was typed."""

    def __init__(self, student: str, first_cell: int = 0) -> None:
        self.student = student
        self.first_cell = first_cell  # where it starts in the kernel's history
        self.displays: list[list[str]] = []  # the ids of each shown piece's outputs
        self.ran: set[str] = set()
        self.variables: set[str] = set()  # those that the questions' hidden code made


class SharedChecks(NotebookChecks):
    def __init__(self, data: str, phrases: dict[str, str]) -> None:
        super().__init__(data, phrases)
        self.shell = __import__("IPython").get_ipython()
        self.display = __import__("IPython.display").display
        # The shell keeps the session, because running the first cell again replaces this object.
        vars(self.shell).setdefault("gabarito_session", Session(""))

    def open(self, id: object) -> None:
        own = unlock(self.data["vault"], str(id))
        self.items = own["items"] if own else {}
        student = f"{str(id).strip()} ({own['initials']})".removesuffix(" ()") if own else ""
        if student.casefold() != self.shell.gabarito_session.student.casefold():
            self._withdraw(self.shell.gabarito_session)
            self.shell.gabarito_session = Session(student, len(self._history()))
        if own:
            print("✓", self.phrases["welcome"].format(id=student), own["due"])
        else:
            print("✗", self.phrases["unknown_student"].format(id=id) if id else self.phrases["no_student"])

    def show(self, id: str, piece: int = 0) -> None:
        if id not in self.items:
            print(self.phrases["no_student"])
            return
        item, session = self.items[id], self.shell.gabarito_session
        # A saved output outlives the kernel and cannot be withdrawn, so it says whose it is.
        outputs = [] if piece else [{"text/plain": self.phrases["whose"].format(id=session.student)}]
        parts = SPECIAL_FENCE.split(item["pieces"][piece])
        for text, kind, content in zip(parts[::3], [*parts[1::3], ""], [*parts[2::3], ""], strict=True):
            outputs += [{"text/markdown": text}] if text.strip() else []
            if kind == "svg":
                outputs.append({"text/html": figure_html(content)})
            elif kind:
                # The code is collapsed, since it may hold a whole table of data.
                code = f"<details><summary>Python</summary><pre>{html.escape(content)}</pre></details>"
                self._catch_up(content, session)
                outputs += [{"text/html": code}, *self._run(content, session)]
        if item["paste"] and piece == len(item["pieces"]) - 1:
            outputs.append({"text/markdown": f"{self.phrases['paste']}\n\n```python\n{item['paste']}\n```"})
        session.displays.append(names := [uuid4().hex for _ in outputs])
        for name, output in zip(names, outputs, strict=True):
            self.display.display(output, raw=True, display_id=name)

    def _history(self) -> list[str]:
        return list(self.shell.history_manager.input_hist_raw)

    def _withdraw(self, session: Session) -> None:
        """Takes another id's questions off the screen, and their data out of the notebook."""
        for names in session.displays:
            for place, name in enumerate(names):
                text = "" if place else self.phrases["id_changed"]
                self.display.update_display({"text/plain": text}, raw=True, display_id=name)
        for name in session.variables:
            self.shell.user_ns.pop(name, None)

    def _catch_up(self, code: str, session: Session) -> None:
        """Quietly runs the earlier steps that were skipped. The variables that the student has keep their values."""
        steps = [step for item in self.items.values() for step in item["code"]]
        done = session.ran | {source.strip() for source in self._history()[session.first_cell :]}
        for step in steps[: steps.index(code)]:
            if step not in done:
                kept = dict(self.shell.user_ns)
                self._run(step, session)
                self.shell.user_ns.update(kept)

    def _run(self, code: str, session: Session) -> list[dict[str, Any]]:
        """Runs code as a cell would, and returns its outputs."""
        before = dict(self.shell.user_ns)
        with __import__("IPython.utils.capture").utils.capture.capture_output() as captured:
            self.shell.run_cell(code)
        session.ran.add(code)
        after = self.shell.user_ns
        session.variables |= {name for name in after.keys() - before.keys() if not name.startswith("_")}
        printed = (captured.stdout + captured.stderr).rstrip()
        return [output.data for output in captured.outputs] + ([{"text/plain": printed}] if printed else [])
