"""What the package imports is declared, to pip and to conda alike."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
CONDA_NAMES = {
    "jupyter_server": "jupyter-server",
    "huggingface_hub": "huggingface-hub",
    "matplotlib-base": "matplotlib",
    "pytorch": "torch",
}


def test_every_import_is_declared():
    code = "".join(path.read_text("utf-8") for path in (ROOT / "cscl").rglob("*.py"))
    found = re.findall(r"(?m)^ *(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)\S* import )", code)
    modules = set(map("".join, found)) - sys.stdlib_module_names - {"cscl"}
    providers = packages_distributions()
    needed = {providers[module][0].lower().replace("_", "-") for module in modules}
    assert needed <= {line.partition(">=")[0] for line in DECLARED}


def test_conda_asks_for_the_same_versions():
    listed = re.findall(r"- ([\w-]+)(>=\S+)", (ROOT / "environment.yml").read_text("utf-8"))
    conda = {CONDA_NAMES.get(name, name) + bound for name, bound in listed if name != "python"}
    assert conda == {line for line in DECLARED if ";" not in line and "heif" not in line}


def test_macos_gets_a_torch_whose_mps_has_the_gradient_of_an_antialiased_resize():
    assert "torch>=2.14; sys_platform == 'darwin'" in DECLARED
