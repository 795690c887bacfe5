"""Types of numpy arrays. `numpy.typing` has the same, but importing it slows a recall."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Floats = np.ndarray[Any, np.dtype[np.float32]]
