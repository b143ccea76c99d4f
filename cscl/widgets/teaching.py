"""The pad of lessons 00 and 10, on which a student teaches a learner by hand."""

import copy
import io
import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from cscl import aha, plots
from cscl.data import read_image
from cscl.data.images import refusals
from cscl.data.pictures import ImageLike
from cscl.errors import CsclError, listing
from cscl.widgets.explorer import Panel
from cscl.widgets.keeping import Keeper, become
from cscl.widgets.pad import MOST_BYTES, Pad, Stroke, Upload, drawing, sample_strokes

ACTIONS = {"draw", "sample", "clear", "undo", "piece", "file", "uploaded"}  # on the square
ACTIONS |= {"teach", "ask", "sleep", "forget", "remove_hippocampus"}  # on the learner


class Moment(NamedTuple):
    """What *Undo* goes back to."""

    strokes: list[Stroke]
    uploads: tuple[Upload, ...]
    learner: aha.ContinualLearner | None  # if it was about to change


class TeachingPad(Panel):
    """Draw or upload a picture, then teach it or ask about it. This changes `learner` itself."""

    def __init__(
        self, learner: aha.ContinualLearner, first: ImageLike, keep: str | Path | None = None
    ) -> None:
        self.learner, self.pad = learner, Pad()
        super().__init__({}, self.pad)
        self.keeper = Keeper(learner, keep) if keep else None
        self.history: list[Moment] = []
        self._arriving, self._arrived = bytearray(), list[Upload]()
        self._refused, self._seeds = list[tuple[str, Exception]](), itertools.count()
        restored = self.keeper and self.keeper.catch_up()
        self.asked, self.screen.covered = learner.perceive([first]), False
        self._answer()
        if not self.keeper:
            self._say("Draw in the square, or upload pictures. With no `keep`, nothing is saved.")
        elif restored:
            known = listing(list(map(str, learner.classes))) or "nothing"
            self._say(f"Carrying on from {self.keeper.path.name}. It knows {known}.")
        else:
            self._say("Draw in the square, or upload pictures.")
        self.pad.on_msg(lambda _, message, buffers: self.act(**message, buffers=buffers))

    def act(self, action: str, values: list[Any], buffers: list[memoryview]) -> None:
        """Do what the browser asks, and tell it whether that worked."""
        assert action in ACTIONS
        worked = False
        with self.showing_errors():
            try:
                getattr(self, action)(*values, *buffers)
                worked = True
            except CsclError as error:
                self._say(str(error))
            finally:
                self.pad.send({"action": action, "values": values, "worked": worked})

    def on_show(self) -> tuple[plots.Picture, str]:
        return self._picture, f"Hippocampus: {'removed' if self.pad.removed else 'in place'}"

    # The learner

    def teach(self, name: str) -> None:
        if self.pad.removed:
            raise CsclError("Nothing new can be learnt without the hippocampus. Put it back first.")
        if not (name := name.strip()):
            raise CsclError("Give it a name first.")
        percept = self._percept()
        with self._changing_the_learner():
            again = name in self.learner.classes
            self.learner.study(percept, name)
            self._take_away()
            self.asked = percept
            self._answer()
            studied = f"Studied {'another' if again else 'a first'} “{name}”."
            self._say(f"{studied} {self._next_upload() or 'Draw it again and ask, or teach more.'}")

    def ask(self) -> None:
        self.asked = self._percept()
        self._answer()

    def sleep(self) -> None:
        if self.pad.removed:
            raise CsclError("Nothing can be replayed without the hippocampus. Put it back first.")
        with self._changing_the_learner():
            items = self.learner.hippocampus.items
            self.learner.sleep()
            self._answer_for_the_square()
            self._say(f"Slept. Items replayed: {items}. The hippocampus is now empty.")

    def forget(self, name: str) -> None:
        if not (name := name.strip()):
            raise CsclError("Type the name to forget first.")
        with self._changing_the_learner():
            self.learner.forget(name)
            self._answer_for_the_square()
            self._say(f"Forgot “{name}”, in both systems.")

    def remove_hippocampus(self, removed: bool) -> None:
        self.pad.removed = removed
        self._answer_for_the_square()

    @contextmanager
    def _changing_the_learner(self) -> Iterator[None]:
        if self.keeper:
            self.keeper.catch_up()
        before = Moment(self.pad.strokes, self.pad.uploads, copy.copy(self.learner))
        yield
        self.history = [before]  # no further back, since each hippocampus takes 45 MB
        if self.keeper:
            self.keeper.save()

    def _answer_for_the_square(self) -> None:
        """Or, if there is nothing on it to read, for the picture that was there last."""
        with suppress(CsclError):
            self.asked = self._percept()
        self._answer()

    def _answer(self) -> None:
        learner = self.learner.without_hippocampus() if self.pad.removed else self.learner
        if not learner.classes:
            self.screen.show(b"", "")
            self._say("It knows no class.")
            return
        probabilities = learner.predict_proba(self.asked)[0]
        best, familiarity = learner.classes[probabilities.argmax()], None
        with suppress(CsclError):  # the paper's kind of neocortex has none
            familiarity = learner.familiarity(self.asked).item()
        self._picture = plots.answer(learner, self.asked.ink[0], probabilities, familiarity)
        self.screen.show(self._picture.png(), self._picture.description)
        if familiarity is not None and familiarity < learner.encoder.stranger:
            self._say(f"It says “I have not seen this.” The nearest it knows is “{best}”.")
        else:
            self._say(f"Its best guess is “{best}”.")

    def _percept(self) -> aha.Percepts:
        if self.pad.uploads:
            return self.pad.uploads[0].percept
        if not self.pad.strokes:
            raise CsclError("Draw something, or upload a picture, first.")
        try:
            return self._perceive(drawing(self.pad.strokes))
        except CsclError as error:
            raise CsclError(f"Could not use the drawing ({error}).") from error

    def _perceive(self, image: Image.Image) -> aha.Percepts:
        try:
            return self.learner.perceive(image)
        except CsclError as error:  # "Cannot use image 0 (the reason)."
            raise CsclError(str(error).partition("(")[2].removesuffix(").")) from error

    # The square

    def draw(self, stroke: Stroke) -> None:
        self._remember()
        self.pad.strokes = [*self.pad.strokes, stroke]

    def sample(self, name: str) -> None:
        if self.pad.uploads:
            raise CsclError("Teach or clear the uploaded pictures first.")
        self._remember()
        self.pad.strokes = sample_strokes(name, next(self._seeds))
        self._say(f"Drew a {name.lower()}, a little differently from any before.")

    def clear(self) -> None:
        self._remember()
        self._take_away()
        self._say(f"Cleared. {self._next_upload()}")

    def undo(self) -> None:
        if not self.history:
            raise CsclError("There is nothing more to undo.")
        strokes, uploads, learner = self.history.pop()
        self.pad.strokes = strokes
        self.pad.lay_over(uploads)
        if learner is None:
            self._say("Undone.")
            return
        if self.keeper and self.keeper.catch_up():
            raise CsclError("The learner has since been changed elsewhere, so it stays as it is.")
        become(self.learner, learner)
        self._answer_for_the_square()
        self._say("Undone. The learner is as it was before its last change.")
        if self.keeper:
            self.keeper.save()

    def piece(self, start: int, contents: memoryview) -> None:
        self._arriving[start:] = contents

    def file(self, name: str, size: int) -> None:
        """All its pieces have arrived."""
        contents, self._arriving = self._arriving, bytearray()
        try:
            if size > MOST_BYTES:
                raise CsclError(f"it is over {MOST_BYTES // 10**6} MB: save it smaller")
            image = read_image(io.BytesIO(contents))
            self._arrived.append(Upload.of(name, image, self._perceive(image)))
        except Exception as error:  # decoders raise many kinds, and each means a bad file
            self._refused.append((name, error))

    def uploaded(self) -> None:
        """All the files have arrived."""
        arrived, refused, self._arrived, self._refused = self._arrived, self._refused, [], []
        if arrived:
            self._remember()
            self.pad.lay_over((*arrived, *self.pad.uploads))
        self._say(f"Could not use {refusals(refused)}. " * bool(refused) + self._next_upload())

    def _remember(self) -> None:
        self.history.append(Moment(self.pad.strokes, self.pad.uploads, None))

    def _take_away(self) -> None:
        """The upload that is on top, or else the drawing."""
        if self.pad.uploads:
            self.pad.lay_over(self.pad.uploads[1:])
        else:
            self.pad.strokes = []

    def _next_upload(self) -> str:
        if not self.pad.uploads:
            return ""
        return f"This is {self.pad.uploads[0].name}. Teach it, ask what it is, or clear it."

    def _say(self, text: str) -> None:
        self.screen.message = text.strip()


def teaching_pad(
    learner: aha.ContinualLearner, first: ImageLike, keep: str | Path | None = None
) -> TeachingPad:
    """The answer for `first` is shown until there is another.

    Each change is saved in the file `keep`. If that file exists, `learner` becomes what it holds.
    """
    return TeachingPad(learner, first, keep)
