"""The one way from a function's arguments to the runner in Rust."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._data import convert
from ._flags import Path, call
from ._native import Model
from ._results import Answer, Estimate

ModelLike: TypeAlias = Model | Estimate | Path

#: The data of a command that reads none.
NO_DATA = object()


def run(
    name: str,
    data: object,
    packed: bool,
    options: Mapping[str, Any],
    start_from: ModelLike | None = None,
    /,
    **more: object,
) -> Answer:
    """Runs a command on `data`, or on the model `start_from`, or both."""
    is_file = isinstance(start_from, str | os.PathLike)
    model = None if is_file or start_from is None else as_model(start_from)
    more |= {"model": start_from} if is_file else {}
    native = None if data is NO_DATA else convert(data, packed)
    return _native.run(name, native, model, mapped_files(data), call(options, **more))


def as_model(model: ModelLike) -> Model:
    if isinstance(model, Estimate):
        return model.to_model()
    return model if isinstance(model, Model) else Model.load(model)


def mapped_files(data: object) -> list[Path]:
    """The files that NumPy has mapped for `data`, which must not be written to."""
    if isinstance(data, list | tuple) and data and isinstance(data[0], np.ndarray):
        return [path for record in data for path in mapped_files(record)]
    while isinstance(data, np.ndarray) and not isinstance(data, np.memmap):
        data = data.base
    return [data.filename] if isinstance(data, np.memmap) and data.filename else []
