"""What libraries look for to tell a Jupyter kernel from a terminal. Several of them behave differently in one."""

import importlib.util
import sys
from types import SimpleNamespace
from typing import Any

import comm

from gabarito.grader.execute.inside.outputs import outputs

_REQUEST = {"header": {"msg_id": "cell"}}


class _WidgetChannel(comm.DummyComm):
    def publish_msg(self, msg_type: str, data: Any = None, *_: Any, **__: Any) -> None:
        # An output widget names the running request for as long as it takes the cell's outputs.
        request = (data or {}).get("state", {}).get("msg_id")
        if request:
            outputs.takers.add(self.comm_id)
        elif request is not None:
            outputs.takers.discard(self.comm_id)


def disguise_as_kernel(shell: Any) -> None:
    kind = type(shell)
    kind.__name__ = kind.__qualname__ = "ZMQInteractiveShell"
    shell.config.IPKernelApp.connection_file = ""
    shell.kernel = SimpleNamespace(get_parent=lambda *_: _REQUEST, shell=shell)
    comm.create_comm = _WidgetChannel
    shell.extension_manager.load_extension("storemagic")
    # Importing ipykernel is slow, and code only checks that it has been.
    if (spec := importlib.util.find_spec("ipykernel")) and spec.loader:
        spec.loader = importlib.util.LazyLoader(spec.loader)
        sys.modules["ipykernel"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
