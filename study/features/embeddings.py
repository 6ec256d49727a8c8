"""Embeddings from Whisper or the wav2vec2 family. The driver decodes the audio and sends it to Ray tasks."""

import hashlib
import importlib.util
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from study.corpus.manifest import Clip, Utterance
from study.errors import InputError, missing_extra
from study.features.cache import Shelf
from study.features.extraction import Extractor, file_digests
from study.features.sources import SURVEY, AudioSource
from study.launch.connection import connect
from study.spec.sections import ResourcesSection
from trainables.data import Floats

if TYPE_CHECKING:
    from trainables.embedding import Encoder

_FAMILIES = (
    "whisper",
    "wav2vec2",
    "wav2vec2-conformer",
    "hubert",
    "wavlm",
    "data2vec-audio",
    "unispeech",
    "unispeech-sat",
)
_SETTINGS = ["config.json", "preprocessor_config.json", "processor_config.json"]
_WEIGHTS = (["model.safetensors", "model-*.safetensors", "model.safetensors.index.json"], ["pytorch_model.bin"])


class EmbeddingSource(AudioSource):
    needs_ray = True

    def __init__(self, name: str, layers: int, folder: Path, resources: ResourcesSection) -> None:
        super().__init__(SURVEY)
        if not importlib.util.find_spec("transformers"):
            raise InputError(missing_extra("features.kind: embedding", "embeddings"))
        self._folder, self._layers, self._resources = _model_folder(name, folder), layers, resources
        config = json.loads((self._folder / "config.json").read_bytes())
        if config.get("model_type") not in _FAMILIES:
            raise InputError(
                f"features.name: {name} is a {config.get('model_type')} model, not one of {', '.join(_FAMILIES)}"
            )
        if layers > (depth := config.get("encoder_layers") or config["num_hidden_layers"]):
            raise InputError(f"features.layers: {name} has {depth} layers, not {layers}")
        self.width = layers * (config.get("d_model") or config["hidden_size"])
        files = [file for file in map(self._folder.joinpath, _SETTINGS) if file.is_file()] + _weights(self._folder)
        self.fingerprint = hashlib.sha256(repr(list(file_digests(map(str, files)).values())).encode()).hexdigest()[:32]

    def clips(self, utterances: Sequence[Utterance]) -> dict[str, Clip]:
        """Once surveyed, by length: clips of one length make a batch."""
        if not self.entries:
            return super().clips(utterances)
        return {self.keys[u.id]: u.clip for u in sorted(utterances, key=lambda u: self.entries[u.id].seconds)}

    def load(self, utterances: Sequence[Utterance]) -> Floats:
        shelf = Shelf(name := f"embeddings-1-{self.fingerprint}-{self._layers}")
        if all(self.keys[utterance.id] in shelf.entries for utterance in utterances):
            try:
                return shelf.gather([self.keys[utterance.id] for utterance in utterances], self.width)
            except FileNotFoundError:  # the cache was emptied just now
                pass
        encoder = self.encoder()
        with connect(None, shared_bytes=sum(weight.nbytes for weight in encoder.model.parameters())):
            from study.launch.embedding import EmbeddingTasks

            with EmbeddingTasks(encoder, self._resources) as tasks:
                return self.computed(utterances, Extractor(name, self.width, tasks.compute, tasks.threads, job=96))

    def encoder(self) -> "Encoder":
        import torch
        import transformers
        from torch.nn.utils import parametrize

        from trainables.embedding import Encoder

        transformers.logging.set_verbosity_error()  # it would list the unused decoder or head
        transformers.logging.disable_progress_bar()
        try:
            model = (
                transformers.AutoModel.from_pretrained(self._folder, dtype=torch.float32).eval().requires_grad_(False)
            )
            extractor = transformers.AutoFeatureExtractor.from_pretrained(self._folder)
        except Exception as error:
            raise InputError(f"features.name: cannot load the model in {self._folder}: {error}") from None
        for module in list(filter(parametrize.is_parametrized, model.modules())):  # such modules cannot be pickled
            parametrize.remove_parametrizations(module, "weight")
        return Encoder(model.encoder if model.config.model_type == "whisper" else model, extractor, self._layers)


def _weights(folder: Path) -> list[Path]:
    found = ([file for pattern in patterns for file in sorted(folder.glob(pattern))] for patterns in _WEIGHTS)
    return next(filter(None, found), [])


def _model_folder(name: str, folder: Path) -> Path:
    """A folder of the user's, else the hub's cache, else a download. A cached model causes no request."""
    local = folder / Path(name).expanduser()
    if local.is_dir():
        if not ((local / "config.json").is_file() and _weights(local)):
            raise InputError(f"features.name: {local} needs a config.json and weights, as save_pretrained writes them")
        return local
    from huggingface_hub import snapshot_download

    cause = "it has no PyTorch weights"
    for offline, weights in ((True, _WEIGHTS[0]), (True, _WEIGHTS[1]), (False, _WEIGHTS[0]), (False, _WEIGHTS[1])):
        try:
            snapshot = Path(snapshot_download(name, allow_patterns=_SETTINGS + weights, local_files_only=offline))
        except Exception as error:
            if offline:
                continue
            cause = str(error).partition("\n")[0]
            break
        if (snapshot / "config.json").is_file() and _weights(snapshot):
            return snapshot
    raise InputError(f"features.name: {name} is not a folder, and cannot be had from the Hugging Face hub: {cause}")
