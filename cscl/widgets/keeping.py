"""Keep a learner in a file, so that what it was taught outlives the kernel."""

from pathlib import Path

from cscl.aha import ContinualLearner
from cscl.errors import CsclError


class Keeper:
    def __init__(self, learner: ContinualLearner, path: str | Path) -> None:
        self.learner, self.path = learner, Path(path).expanduser().absolute()
        self._seen: tuple[int, int] | None = None

    def catch_up(self) -> bool:
        """Become what the file holds, if that is news: after a restart, or from another tab."""
        if (version := self._version()) in (None, self._seen):
            return False
        try:
            become(self.learner, ContinualLearner.load(self.path, self.learner.encoder))
        except CsclError as error:
            advice = "It was left as it is. Move it away to start afresh."
            raise CsclError(f"{error} {advice}") from error
        self._seen = version
        return True

    def save(self) -> None:
        try:
            self.learner.save(self.path)
        except OSError as error:
            raise CsclError(
                f"Done, but a restart will lose it: {self.path.name} could not be written "
                f"({error.strerror})."
            ) from error
        self._seen = self._version()

    def _version(self) -> tuple[int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_mtime_ns, status.st_ino


def become(learner: ContinualLearner, other: ContinualLearner) -> None:
    """Change `learner` in place, so that the lesson's later cells see the change."""
    vars(learner).update(vars(other))
