"""The widgets of lesson 10: teach a learner by hand, and follow one over many days."""

import io
from collections.abc import Callable
from contextlib import suppress

import ipywidgets as ipw
import numpy as np
from PIL import Image

from cscl import aha, plots
from cscl.aha.experiments.stream import Days, live
from cscl.aha.vision import Encoder
from cscl.data import read_image
from cscl.data.pictures import Picture
from cscl.errors import CsclError
from cscl.widgets.explorer import Experiment, Note, Panel, Progress, choice, slider
from cscl.widgets.pad import Pad

DAYS, SEEDS = 6, 3
NEOCORTICES = {"Linear": aha.GRADUAL, "Cosine": aha.COSINE}


class TeachingPad(Panel):
    """Draw or upload a picture, then teach it or ask about it. This changes `learner` itself."""

    def __init__(self, learner: aha.ContinualLearner, first: Picture) -> None:
        """The answer for `first` is shown until there is another."""
        self.learner, self.pad = learner, Pad()
        self.uploaded: Image.Image | None = None
        self.name = ipw.Text(placeholder="A name for it", layout={"width": "148px"})
        self.upload = ipw.FileUpload(description="Upload")
        self.removed = ipw.Checkbox(description="Remove the hippocampus", indent=False)
        actions = {
            "Teach": self.teach,
            "What is it?": self.ask,
            "Clear": self.clear,
            "Sleep": self.sleep,
            "Forget this name": self.forget,
        }
        self.buttons = {label: ipw.Button(description=label) for label in actions}
        for label, action in actions.items():
            self.buttons[label].on_click(self._guarded(action))
        self.status = Note("Draw in the square, or upload a picture.")
        teach, ask, clear, sleep, forget = self.buttons.values()
        rows = [self.name, teach], [ask, clear], [self.upload], [sleep, forget], [self.removed]
        side = ipw.VBox([ipw.HBox(row) for row in rows], layout={"margin": "0 0 0 12px"})
        super().__init__({}, ipw.HBox([self.pad, side]), self.status)
        self.upload.observe(self._guarded(self._receive), "value")
        self.removed.observe(self._guarded(self._answer), "value")
        self.pad.observe(self._drawn, "strokes")
        self.asked = learner.perceive([first])
        self._guarded(self._answer)(None)

    def teach(self) -> None:
        if self.removed.value:
            raise CsclError("Nothing new can be learnt without the hippocampus. Put it back first.")
        if not (name := self.name.value.strip()):
            raise CsclError("Give it a name first.")
        self.asked = self._percept()
        self.learner.study(self.asked, name)
        self.name.value = ""  # or the next drawing would join this class, or a slip forget it
        self.clear()
        self._answer()
        self.status.say(f"Studied “{name}”. Draw it again and ask, or teach another.")

    def ask(self) -> None:
        self.asked = self._percept()
        self._answer()

    def sleep(self) -> None:
        if self.removed.value:
            raise CsclError("Nothing can be replayed without the hippocampus. Put it back first.")
        items = self.learner.hippocampus.items
        self.learner.sleep()
        self._answer()
        self.status.say(f"Slept. Items replayed: {items}. The hippocampus is now empty.")

    def forget(self) -> None:
        if not (name := self.name.value.strip()):
            raise CsclError("Type the name to forget first.")
        self.learner.forget(name)
        self._answer()
        self.status.say(f"Forgot “{name}”, in both systems.")

    def clear(self) -> None:
        self.pad.strokes, self.uploaded = [], None

    def _answer(self) -> None:
        learner = self.learner.without_hippocampus() if self.removed.value else self.learner
        if not learner.classes:
            self.image.value = b""
            self.status.say("It knows no class.")
            return
        probabilities = learner.predict_proba(self.asked)[0]
        best, familiarity = learner.classes[probabilities.argmax()], None
        with suppress(CsclError):  # the paper's kind of neocortex has none
            familiarity = learner.familiarity(self.asked).item()
        self.image.value = plots.answer(
            learner, self.asked.ink[0], probabilities, familiarity
        ).png()
        if familiarity is not None and familiarity < learner.encoder.stranger:
            self.status.say(f"It says “I have not seen this.” The nearest it knows is “{best}”.")
        else:
            self.status.say(f"Its best guess is “{best}”.")

    def _percept(self) -> aha.Percepts:
        if not (self.uploaded or self.pad.strokes):
            raise CsclError("Draw something, or upload a picture, first.")
        return self.learner.perceive(self.uploaded or self.pad.picture())

    def _receive(self) -> None:
        files, self.upload.value = self.upload.value, ()  # so that one file can be sent twice
        for file in files:
            self.clear()
            try:
                self.uploaded = read_image(io.BytesIO(file["content"]))
            except Exception as error:  # decoders raise many kinds, and each means a bad file
                raise CsclError(f"{file['name']} is not a whole image, or is too large.") from error
            self.status.say(f"Loaded {file['name']}. Teach it, or ask what it is.")

    def _drawn(self, _change: object) -> None:
        self.uploaded = None

    def _guarded(self, action: Callable[[], None]) -> Callable[[object], None]:
        def run(_event: object) -> None:
            self.message.value = ""
            try:
                action()
            except CsclError as error:
                self.status.say(str(error))
            except Exception as error:
                self.report(error)
                raise

        return run


def teaching_pad(learner: aha.ContinualLearner, first: Picture) -> TeachingPad:
    return TeachingPad(learner, first)


def days_experiment(
    encoder: Encoder, percepts: aha.Percepts, classes: int, first: plots.Picture
) -> Experiment:
    """`percepts` go class by class. `first` is shown until the button is pressed."""

    def run(kind: str, rehearsal: int, per_day: int) -> Progress:
        config = NEOCORTICES[kind].with_neocortex(rehearsal=rehearsal)
        runs = np.empty((SEEDS, 1 + DAYS, 2))
        for seed in range(SEEDS):
            plan = Days.shuffled(percepts, classes, DAYS, per_day, seed)
            for day, scores in enumerate(live(plan.knowing_the_known(encoder, config, seed), plan)):
                runs[seed, day] = scores
                yield (seed + (1 + day) / (1 + DAYS)) / SEEDS, None
            curves = {f"{rehearsal} imagined samples a step": runs[: seed + 1]}
            title = f"{kind}: {plan.known} known, {per_day} new a day"
            yield (seed + 1) / SEEDS, plots.many_days(curves, title)

    return Experiment(
        run,
        first,
        "Live",
        kind=choice("Neocortex", {name: name for name in NEOCORTICES}),
        rehearsal=slider("Imagined samples", (0, 4, 16, 64, 256), 64),
        per_day=slider("New classes a day", (1, 3, 5), 5),
    )
