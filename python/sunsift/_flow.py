"""A density of any table, with scikit-learn's conventions."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._progress import reporting
from ._values import Values

Method: TypeAlias = Literal["spline", "matching", "gaussian", "forest"]
Preset: TypeAlias = Literal["default", "full", "paper"]

_PARAMETERS = ("method", "preset", "epochs", "members", "seed", "progress")


class Flow:
    """A normalizing flow of rows of numbers, without a scan's cleaning, views or events.

    Parameters
    ----------
    method
        Spline flows, flow matching, one Gaussian, or an Isolation Forest.
    preset
        "default" is for the best tail, "full" for the best likelihood, and "paper" is Inspectorch.
    epochs, members
        Passes over the rows, and flows that are averaged. None leaves them to the preset.
    seed
        One seed gives one result.
    progress
        Show progress on standard error if the work is slow.
    """

    # Pickles name it by this.
    __module__ = "sunsift"

    def __init__(
        self,
        *,
        method: Method = "spline",
        preset: Preset = "default",
        epochs: int | None = None,
        members: int | None = None,
        seed: int = 0,
        progress: bool = True,
    ) -> None:
        self.method, self.preset, self.epochs = method, preset, epochs
        self.members, self.seed, self.progress = members, seed, progress

    def fit(self, X: ArrayLike, y: object = None) -> "Flow":
        """Learns from samples × features, passing over rows with a missing value.

        It sets `n_features_in_`, and `loss_curve_` in nats per sample.
        """
        with reporting(self.progress) as report:
            self._fitted = _native.Flow.fit(Values("X", X), self.get_params(), report)
        self.n_features_in_ = self._fitted.features()
        self.loss_curve_ = np.array(self._fitted.losses())
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float32]:
        """The log p of each standardised row. Lower is rarer, and a missing value gives NaN."""
        if not self.__sklearn_is_fitted__():
            raise ValueError("this Flow is not fitted yet. Call fit first.")
        with reporting(self.progress) as report:
            return self._fitted.logp(Values("X", X), report)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log p."""
        return float(np.nanmean(self.score_samples(X), dtype=float))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def set_params(self, **params: Any) -> "Flow":
        for name, value in params.items():
            if name not in _PARAMETERS:
                raise ValueError(f"Flow has no parameter {name!r}, but {', '.join(_PARAMETERS)}")
            setattr(self, name, value)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs, target = InputTags(allow_nan=True), TargetTags(required=False)
        return Tags(estimator_type="density_estimator", target_tags=target, input_tags=inputs)

    def __getstate__(self) -> dict[str, Any]:
        fitted = {"_fitted": self._fitted.to_bytes()} if self.__sklearn_is_fitted__() else {}
        return vars(self) | fitted

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_fitted" in state:
            self._fitted = _native.Flow.from_bytes(state["_fitted"])

    def __repr__(self) -> str:
        usual = Flow().get_params()
        changed = [f"{name}={it!r}" for name, it in self.get_params().items() if it != usual[name]]
        return f"Flow({', '.join(changed)})"
