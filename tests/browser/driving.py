"""Drive JupyterLab as a student would."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import nbformat
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)

PANEL = "jupyterapp.shell.currentWidget"
IDLE = f"window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel?.status === 'idle'"


@dataclass(frozen=True)
class Server:
    address: str
    token: str
    folder: Path
    log: Path

    def get(self, path):
        return build_opener(ProxyHandler({})).open(self.address + path, timeout=10)


@contextmanager
def serving(root):
    """`cscl lab` on a free port of this machine, with all its files under `root`."""
    token = secrets.token_hex(16)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Server(f"http://127.0.0.1:{port}", token, root / "lessons", root / "log")
    own = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(root / name) for name in own}
    environment |= {"JUPYTER_TOKEN": token, "CSCL_OFFLINE": "1"}
    (root / own[0]).mkdir()
    (root / own[0] / "jupyter_lab_config.py").write_text("c.LabApp.expose_app_in_browser = True")
    command = [sys.executable, "-m", "cscl", "lab", server.folder, f"--port={port}", "--no-browser"]
    with server.log.open("w") as log, subprocess.Popen(command, env=environment, stderr=log) as lab:
        try:
            for _ in range(300):
                assert lab.poll() is None, server.log.read_text()
                if "is running at" in server.log.read_text():
                    break
                time.sleep(0.2)
            yield server
        finally:
            lab.terminate()


@contextmanager
def chromium():
    """A Chromium or Chrome on PATH, or else the one that `playwright install chromium` brings."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(found, None))


def open_notebook(page, server, name):
    """Returns its cells' sources."""
    page.goto(f"{server.address}/lab/tree/{name}?token={server.token}&reset")
    page.wait_for_function(IDLE)
    return sources_of(page)


def sources_of(page):
    return page.evaluate(f"[...{PANEL}.model.cells].map(cell => cell.sharedModel.getSource())")


def command(page, name):
    return page.evaluate(f"jupyterapp.commands.execute('{name}').then(result => result === true)")


def run_all(page, server, name):
    sources = open_notebook(page, server, name)
    assert command(page, "notebook:run-all-cells")
    return sources


def run_code(page, server, name, *sources):
    """Run a notebook of our own, and return its last cell."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), server.folder / name)
    run_all(page, server, name)
    return visit(page, len(sources) - 1)


def restart(page):
    page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
    page.wait_for_function(IDLE)


def visit(page, index):
    page.evaluate(f"{PANEL}.content.scrollToItem({index}, 'end')")
    return page.locator(f'.jp-Cell[data-windowed-list-index="{index}"]')


def button(cell, name):
    return cell.get_by_role("button", name=name, exact=True)


def changes_the_picture(cell, action):
    picture = cell.locator("figure img")
    before = picture.get_attribute("src")
    action()
    expect(picture).not_to_have_attribute("src", before)
    expect(picture).to_have_js_property("complete", True)


def assert_no_error(page, server):
    page.wait_for_function(IDLE)
    outputs = page.evaluate(
        f"[...{PANEL}.model.cells].flatMap(cell => cell.toJSON().outputs ?? [])"
    )
    assert [x for x in outputs if x["output_type"] == "error" or x.get("name") == "stderr"] == []
    expect(page.locator(".cscl-panel [role=status]", has_text="Error")).to_have_count(0)
    expect(page.locator(".jp-Dialog, .Toastify__toast")).to_have_count(0)
    assert "Traceback" not in server.log.read_text()
