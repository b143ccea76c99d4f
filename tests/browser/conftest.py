"""`cscl lab` on a free port of this machine, and a Chromium that visits it."""

import pytest
from driving import chromium, serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        yield page
        if page.evaluate("Boolean(window.jupyterapp)"):
            page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
