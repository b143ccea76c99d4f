"""SCAM-Net as a scikit-learn classifier."""

from pathlib import Path
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from torch import Tensor

from cscl.data.labels import Labels, read_labels
from cscl.data.pictures import ImageLike, ImagesLike
from cscl.devices import pick_device
from cscl.errors import CsclError
from cscl.scamnet.examples import Examples, Explanation, read_for, require_room
from cscl.scamnet.plumbing.loading import load_model


class NothingLearntError(CsclError, NotFittedError):
    """Both cscl's kind of error and scikit-learn's."""


class FewShotClassifier(ClassifierMixin, BaseEstimator):
    """Classifies images from a few examples of each class. No weight is trained.

    Images are a sequence of paths, PIL images or arrays, or one of them alone.
    """

    def __init__(
        self,
        model: str | Path = "photos",
        image_size: int | None = None,
        device: str | None = None,
        clean: bool = True,
    ) -> None:
        """Without `clean`, pictures of characters are only resized, and must be dark on white."""
        self.model, self.image_size, self.device, self.clean = model, image_size, device, clean

    def fit(self, X: ImagesLike, y: Labels) -> Self:
        model = load_model(self.model, self.image_size)
        model.backbone.to(pick_device(self.device))
        if isinstance(X, list | tuple):  # refuse before the slow work of reading
            require_room(model.backbone, len(X))
        pixels = read_for(model.backbone, X, self.clean)
        self.examples_ = Examples(model, pixels, read_labels(y, len(pixels)))
        self.classes_ = np.array(self.examples_.classes)
        return self

    def predict_proba(self, X: ImagesLike) -> np.ndarray:
        """(images, classes), in the order of `classes_`."""
        return self._examples().answer(self._read(X)).probabilities.double().numpy()

    def familiarity(self, X: ImagesLike) -> np.ndarray:
        """Each image's cosine with the class that it is most like. Low means a stranger."""
        return self._examples().answer(self._read(X)).familiarity.double().numpy()

    def predict(self, X: ImagesLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def explain(self, image: ImageLike) -> Explanation:
        """Which patches matched. Draw it with `cscl.plots.explanation`."""
        return self._examples().explain(self._read([image])[0])

    def _read(self, images: ImagesLike) -> Tensor:
        return read_for(self._examples().model.backbone, images, self.clean)

    def _examples(self) -> Examples:
        if not hasattr(self, "examples_"):
            raise NothingLearntError("Nothing has been learnt yet. Call fit() first.")
        return self.examples_
