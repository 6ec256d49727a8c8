"""whisper-base embeddings against transformers as its documentation uses it, on one core. Downloads the model."""

from pathlib import Path

import numpy as np
import torch
import transformers

from study.features.embeddings import EmbeddingSource
from study.spec.sections import ResourcesSection
from tests.benchmarks.timing import in_turn, show

NAME = "openai/whisper-base"

if __name__ == "__main__":
    torch.set_num_threads(1)
    ours = EmbeddingSource(NAME, 3, Path(), ResourcesSection()).encoder()
    peer, extractor = (
        transformers.WhisperModel.from_pretrained(NAME).encoder,
        transformers.AutoFeatureExtractor.from_pretrained(NAME),
    )

    @torch.inference_mode()
    def plain(clips):
        states = peer(
            extractor(clips, sampling_rate=16000, return_tensors="pt").input_features, output_hidden_states=True
        ).hidden_states
        return [
            torch.cat([state[i, : len(clip) // 320].mean(0) for state in states[-3:]]) for i, clip in enumerate(clips)
        ]

    for count, length in ((8, 2.5), (3, 25)):
        rng = np.random.default_rng(0)
        clips = [
            rng.normal(0, 0.1, int(16000 * length * rng.uniform(0.8, 1.2))).astype(np.float32) for _ in range(count)
        ]
        times = in_turn(lambda: ours.embed(clips, "cpu"), lambda: plain(clips), rounds=2)  # noqa: B023
        show(f"whisper-base, {count} clips of about {length} s", "transformers, padded to 30 s", *times)
