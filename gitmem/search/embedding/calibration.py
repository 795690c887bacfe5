"""Measuring a model's cosines on sample texts, so that all models' scores share one scale."""

from typing import NamedTuple

import numpy as np

from gitmem.search.embedding.embedder import Embedder, Passage

# Model-written. Each question goes with its own answer and with none of the others.
PAIRS = (
    ("database connections run out under load", "Raise the pool size when queries queue up"),
    ("tests fail randomly on the build server", "The flaky test depends on ordering in CI"),
    ("how to make the container image smaller", "Multi-stage Docker builds cut the image size"),
    ("users get logged out too early", "The session cookie expires after ten minutes"),
    ("wrong date shown for customers abroad", "Store timestamps in UTC and convert time zones"),
    ("the page loads slowly on phones", "Compress large pictures to speed up mobile pages"),
    ("memory keeps growing in the worker", "An unbounded cache leaks memory in long processes"),
    ("too many requests error from the API", "Back off and retry when the rate limit is hit"),
    ("rename a column without downtime", "Migrate the table in steps: add, copy, drop the column"),
    ("strange characters in the exported file", "Write CSV exports with UTF-8 encoding"),
    ("emails end up in the spam folder", "Sign outgoing mail so that providers deliver it"),
    ("button cannot be reached by keyboard", "Give clickable elements focus for accessibility"),
    ("invoice totals are off by a cent", "Use decimals for money, as floats round amounts"),
    ("two threads hang waiting for each other", "Take locks in one order to avoid a deadlock"),
    ("the certificate is no longer valid", "Renew TLS certificates before they expire"),
    ("undo a bad release quickly", "Roll back by deploying the previous version"),
    ("package versions differ between machines", "Commit the lock file to pin dependencies"),
    ("the disk fills up with old logs", "Rotate log files daily and delete them after a week"),
    ("search ignores upper and lower case", "Lowercase both sides for case-insensitive matching"),
    ("a message is processed twice", "Make queue consumers idempotent against duplicates"),
    ("script breaks on names with spaces", "Quote shell variables that hold file names"),
    ("who has to approve a change", "Every pull request needs a review by an owner"),
    ("translate the interface into French", "Keep labels in locale files for each language"),
    ("restore data after an accident", "Nightly backups allow recovery of deleted records"),
)
# The spread of the model that the thresholds were set with, and the bounds of `scale`.
_REFERENCE_SPREAD, _SCALES = 0.1028, (0.6, 1.25)


class Calibration(NamedTuple):
    """A model's cosines: their mean and spread for unrelated texts, and their mean for related."""

    unrelated: float
    spread: float
    related: float

    @property
    def is_useful(self) -> bool:
        return self.related - self.unrelated > 0.01

    @property
    def scale(self) -> float:
        """The factor for a threshold on cosines from which the common part has been removed.

        Such a threshold guards against closeness by chance, so it grows with `spread`.
        """
        spread = self.spread / max(1 - self.unrelated, 0.01)
        return min(max(spread / _REFERENCE_SPREAD, _SCALES[0]), _SCALES[1])


def calibrate(embedder: Embedder) -> Calibration:
    """Embed the sample pairs, and measure the cosines within and between pairs."""
    vectors = embedder.embed([Passage(text) for pair in PAIRS for text in pair])
    cosines = vectors[0::2] @ vectors[1::2].T
    own = np.eye(len(PAIRS), dtype=bool)
    others = cosines[~own]
    return Calibration(float(others.mean()), float(others.std()), float(cosines[own].mean()))
