"""Names for the arrays that pass between layers."""

from typing import Any

import numpy as np

Floats = np.ndarray[Any, np.dtype[np.floating[Any]]]
Ints = np.ndarray[Any, np.dtype[np.integer[Any]]]
Flags = np.ndarray[Any, np.dtype[np.bool_]]
Outcome = np.ndarray[Any, np.dtype[Any]]
"""Flags that mark the cases, or the floats of a continuous outcome."""
