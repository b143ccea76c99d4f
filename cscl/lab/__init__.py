"""Hand out copies of the lessons, and open them in JupyterLab."""

from cscl.lab.copies import copy_lessons, lessons
from cscl.lab.server import open_lab

__all__ = ["copy_lessons", "lessons", "open_lab"]
