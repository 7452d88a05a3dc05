"""Writes networks as ONNX with their card, and reads the weights back for further training."""

import io
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from fetalus import __version__
from fetalus.inference import CARD_KEY, MODEL_FORMAT, Model

TRAINED_ON = "trained_on"  # in the card; see seen_images.py
_HALF = ":float16"


def export_network(
    network: nn.Module, crop_size: tuple[int, int], card: dict[str, Any], path: Path, any_size: bool = False
) -> None:
    model = as_onnx(network, crop_size, any_size)
    # A list that came with the starting model's card would leave out what this network has learned since.
    card = {**card, TRAINED_ON: None, "format": MODEL_FORMAT, "written_by": __version__}
    onnx.helper.set_model_props(model, {CARD_KEY: json.dumps(card)})
    path.write_bytes(model.SerializeToString())


def read_card(path: Path) -> dict[str, Any]:
    return Model(path, threads=1).card


def update_card(path: Path, changes: dict[str, Any]) -> None:
    model, partial = onnx.load_from_string(path.read_bytes()), path.with_suffix(".partial")
    onnx.helper.set_model_props(model, {CARD_KEY: json.dumps(read_card(path) | changes)})
    partial.write_bytes(model.SerializeToString())
    partial.replace(path)


def as_onnx(network: nn.Module, crop_size: tuple[int, int], any_size: bool = False) -> onnx.ModelProto:
    """Batch norms stay unfolded, so that the file holds every weight by name. ONNX Runtime folds them on loading."""
    exported = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(1, 1, crop_size[1], crop_size[0]),),
            exported,  # type: ignore[arg-type]
            input_names=["image"],
            dynamic_axes={"image": {2: "rows", 3: "columns"}} if any_size else None,
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    for tensor in model.graph.initializer:
        if len(tensor.dims) > 1 and tensor.data_type == onnx.TensorProto.FLOAT:
            # Half the file, while the arithmetic stays in single precision.
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), name + _HALF))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [name + _HALF], [name], to=onnx.TensorProto.FLOAT))
    return model


def load_weights(network: nn.Module, onnx_bytes: bytes, new_part: str | tuple[str, ...] | None = None) -> None:
    """Weights whose names begin with `new_part` are not in the file, and stay as they are."""
    graph = onnx.load_from_string(onnx_bytes).graph
    stored = {t.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(t)).float() for t in graph.initializer}
    # The exporter stores equal tensors once.
    stored |= {n.output[0]: stored[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in stored}
    own = network.state_dict()
    loaded = [
        name
        for name in own
        if not name.endswith("num_batches_tracked") and not (new_part and name.startswith(new_part))
    ]
    network.load_state_dict(own | {name: stored[name] for name in loaded})
