"""Runs notebooks in a real kernel."""

import json

import nbformat
from nbclient import NotebookClient

from support.notebooks import code


def printed(notebook, folder):
    """Runs a notebook in a real kernel that cannot import Gabarito, and gives each cell's output by id."""
    cells = [code("import sys; sys.modules['gabarito'] = None") | {"id": "block"}, *notebook["cells"]]
    node = nbformat.from_dict(notebook | {"cells": cells})
    NotebookClient(node, timeout=120, shutdown_kernel="immediate", resources={"metadata": {"path": folder}}).execute()
    return {
        cell.id: "".join(
            output.get("text") or json.dumps(output.get("data"), ensure_ascii=False) for output in cell.outputs
        )
        for cell in node.cells
        if cell.cell_type == "code"
    }
