"""Open a folder of lessons in JupyterLab."""

from pathlib import Path

from cscl.files import anchor_folders
from cscl.lab.copies import lessons

HERE = Path(__file__).parent


def open_lab(folder: Path, port: int | None = None, browser: bool = True) -> None:
    """Serve `folder` until Ctrl+C, to this machine alone and behind Jupyter's token."""
    from jupyterlab.labapp import LabApp

    anchor_folders()
    options = [
        "--ip=127.0.0.1",
        f"--ServerApp.root_dir={folder.absolute()}",
        f"--LabApp.default_url=/lab/tree/{lessons()[0].name}",
        f"--LabApp.app_settings_dir={HERE / 'settings'}",  # no news, and no look for updates
        "--ServerApp.kernel_websocket_connection_class=cscl.lab.connection.PromptConnection",
        "--allow-root",  # as in a container
    ]
    options += [f"--port={port}"] * bool(port) + ["--no-browser"] * (not browser)
    LabApp.launch_instance(options)
