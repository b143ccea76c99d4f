"""SCAM-Net as a scikit-learn classifier."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from torch import Tensor, nn

from cscl.data.labels import Labels, read_labels
from cscl.data.pictures import ImageLike, ImagesLike
from cscl.data.tensors import as_tensor
from cscl.devices import pick_device
from cscl.errors import CsclError
from cscl.scamnet.backbone import own_backbone
from cscl.scamnet.examples import Examples, Explanation, read_for, require_room
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.loading import load_model
from cscl.scamnet.plumbing.token_cache import embed_pixels


class NothingLearntError(CsclError, NotFittedError):
    """Both cscl's kind of error and scikit-learn's."""


class FewShotClassifier(ClassifierMixin, BaseEstimator):
    """Classifies images from a few examples of each class. No weight is trained.

    Images are a sequence of paths, PIL images or arrays, or one of them alone. With the model
    "features", they are vectors (B, D), or tokens (B, 1 + M, D) such as `encode` gives.
    """

    def __init__(
        self,
        model: str | Path | Model = "photos",
        image_size: int | None = None,
        device: str | None = None,
        clean: bool = True,
        lambda_: float | None = None,
    ) -> None:
        """Without `clean`, pictures of characters are only resized, and must be dark on white.

        `lambda_` weighs the class token against the patches. By default it is the model's own.
        """
        self.model, self.image_size, self.device, self.clean = model, image_size, device, clean
        self.lambda_ = lambda_

    def encode(self, X: ImagesLike) -> np.ndarray:
        """The images' tokens, so that a search over "features" need not embed for each fold."""
        backbone = self._load(X).backbone
        return embed_pixels(backbone, read_for(backbone, X, self.clean)).cpu().numpy()

    def fit(self, X: ImagesLike, y: Labels) -> Self:
        model = self._load(X)
        if isinstance(X, list | tuple):  # refuse before the slow work of reading
            require_room(model.backbone, len(X))
        pixels = read_for(model.backbone, X, self.clean)
        self.examples_ = Examples(model, pixels, read_labels(y, len(pixels)))
        self.classes_ = np.array(self.examples_.classes)
        return self

    def predict_proba(self, X: ImagesLike) -> np.ndarray:
        """Probabilities (images, classes), in the order of `classes_`."""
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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "examples_")  # it would take the underscore of `lambda_` for a yes

    def _load(self, X: ImagesLike) -> Model:
        if self.model == "features":
            model = Model("features", own_backbone(nn.Identity(), as_tensor(X).shape[1:]))
        else:
            model = load_model(self.model, self.image_size)
        model.backbone.to(pick_device(self.device))
        return model if self.lambda_ is None else replace(model, lambda_=self.lambda_)

    def _read(self, images: ImagesLike) -> Tensor:
        return read_for(self._examples().model.backbone, images, self.clean)

    def _examples(self) -> Examples:
        if not hasattr(self, "examples_"):
            raise NothingLearntError("Nothing has been learnt yet. Call fit() first.")
        return self.examples_
