"""One vector per utterance from a pretrained speech encoder: its last layers, each averaged over time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from trainables.data import Floats
from trainables.models.products import product

_RATE = 16_000
_STEP = 320  # samples in one step of these encoders
_PIECE = 30 * _RATE  # Whisper's longest input; attention over more would also cost too much memory
_BATCH = {"cpu": 20 * _RATE, "cuda": 240 * _RATE}  # samples


@dataclass
class Encoder:
    """Holds a transformers model and its feature extractor, made by the caller: this package does no I/O.

    Only pieces of one length share a batch. Nothing is padded to fit another, so none depends on its batch.
    """

    model: Any
    extractor: Any
    layers: int

    def embed(self, clips: Sequence[Floats], device: str) -> Floats:
        """[clips, layers * width]."""
        self.model.to(device)
        for module in self.model.modules():
            if type(module) is nn.Linear:
                module.forward = partial(_linear, module.weight, module.bias)  # type: ignore[method-assign]
        by_length = defaultdict(list)
        for index, clip in enumerate(clips):
            for piece in np.array_split(clip, -(-len(clip) // _PIECE)):
                length = max(2, -(-len(piece) // _STEP)) * _STEP
                by_length[length].append((index, len(piece) / len(clip), np.pad(piece, (0, length - len(piece)))))
        vectors = np.zeros((len(clips), self.layers * self.model.config.hidden_size), dtype=np.float32)
        for length, pieces in by_length.items():
            size = max(1, _BATCH[device] // length)
            for start in range(0, len(pieces), size):
                owners, shares, samples = zip(*pieces[start : start + size], strict=True)
                np.add.at(vectors, list(owners), self._pooled(list(samples), device) * np.array(shares)[:, None])
        return vectors

    def _pooled(self, samples: list[Floats], device: str) -> Floats:
        inputs = self.extractor(samples, sampling_rate=_RATE, padding="longest", return_tensors="pt")
        encoder = getattr(self.model, "encoder", self.model)
        positions, means = getattr(encoder, "embed_positions", None), []
        if whisper := self.model.config.model_type == "whisper":
            # It insists on 30 s, of which a short clip would be mostly padding.
            steps = self.model.config.max_source_positions = len(samples[0]) // _STEP
            encoder.embed_positions = nn.Embedding.from_pretrained(encoder.embed_positions.weight[:steps])

        def pool(module: nn.Module, inputs: Any, output: Any) -> None:
            means.append((output if isinstance(output, Tensor) else output[0]).mean(1))

        # A model that has been through pickle no longer gives its hidden states. The last comes after the final norm.
        hooks = [part.register_forward_hook(pool) for part in [*encoder.layers[-self.layers : -1], encoder]]
        try:
            # Convolutions on a GPU would otherwise round to TF32, and differently for each batch size.
            with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                self.model(inputs[self.extractor.model_input_names[0]].to(device))
        finally:
            for hook in hooks:
                hook.remove()
            if whisper:
                encoder.embed_positions = positions
        return torch.cat(means, dim=1).cpu().numpy()


def _linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    outputs: Tensor = product(inputs.flatten(0, -2).contiguous(), weight.T).unflatten(0, inputs.shape[:-1])
    return outputs if bias is None else outputs.add_(bias)
