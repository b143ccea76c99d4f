"""Save a lesson's widgets as their pictures. A live widget means nothing to a later kernel.

This is an extension of Jupyter's server, which saving.json switches on where cscl is installed.
"""

from typing import Any

WIDGET = "application/vnd.jupyter.widget-view+json"


def leave_only_pictures(notebook: dict[str, Any]) -> None:
    """Unlink the course's widgets and drop its progress bars. Other notebooks stay as they are."""
    cells = notebook.get("cells", [])
    if not any("cscl" in "".join(cell.get("source", "")) for cell in cells):
        return
    for cell in filter(lambda cell: cell.get("outputs"), cells):
        cell["outputs"] = [output for output in cell["outputs"] if not _is_progress_bar(output)]
        for output in cell["outputs"]:
            if 'class="cscl-still"' in _text(output, "text/html"):
                output["data"].pop(WIDGET, None)


def _is_progress_bar(output: dict[str, Any]) -> bool:
    is_widget = WIDGET in output.get("data", {})
    return is_widget and _text(output, "text/plain").endswith(("it/s]", "s/it]"))


def _text(output: dict[str, Any], kind: str) -> str:
    return "".join(output.get("data", {}).get(kind, ""))  # one string, or a list of lines


def _before_saving(model: dict[str, Any], **_context: Any) -> None:
    if model.get("type") == "notebook" and model.get("content"):
        leave_only_pictures(model["content"])


def _load_jupyter_server_extension(server: Any) -> None:
    # Once the server has started, because jupytext loads after us and replaces the manager.
    server.io_loop.add_callback(
        lambda: server.contents_manager.register_pre_save_hook(_before_saving)
    )


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]
