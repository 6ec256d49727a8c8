"""With tiny encoders of random weights, so nothing is downloaded."""

from concurrent.futures import CancelledError

import numpy as np
import pytest
import torch
import transformers
from ray import cloudpickle

from study import InputError
from study.corpus.audio import decode
from study.features.embeddings import EmbeddingSource
from study.inputs import prepare
from study.launch.connection import connect
from study.spec import read_study
from study.spec.sections import ResourcesSection
from tests.files import write_study
from tests.inline import run_inline
from tests.processes import emosift, isolated


def save_model(folder, family, seed=0):
    torch.manual_seed(seed)
    if family == "whisper":
        sizes = {
            f"{side}_{key}": value
            for side in ("encoder", "decoder")
            for key, value in {"layers": 3, "attention_heads": 2, "ffn_dim": 16}.items()
        }
        model = transformers.WhisperForConditionalGeneration(
            transformers.WhisperConfig(d_model=8, init_std=0.2, **sizes)
        )
        extractor = transformers.WhisperFeatureExtractor()
    else:
        config = transformers.Wav2Vec2Config(
            hidden_size=8,
            num_hidden_layers=3,
            num_attention_heads=2,
            intermediate_size=16,
            conv_dim=[8] * 7,
            num_conv_pos_embedding_groups=2,
        )
        model, extractor = transformers.Wav2Vec2ForCTC(config), transformers.Wav2Vec2FeatureExtractor()
    model.save_pretrained(folder / family)
    extractor.save_pretrained(folder / family)
    return model.eval(), extractor


def encoder(folder, family, layers=2):
    """As a worker gets it."""
    return cloudpickle.loads(cloudpickle.dumps(EmbeddingSource(family, layers, folder, ResourcesSection()).encoder()))


def noise(samples):
    return np.random.default_rng(samples).normal(0, 0.1, samples).astype(np.float32)


@pytest.mark.parametrize(("family", "samples"), [("whisper", 480_000), ("wav2vec2", 16_000)])
def test_an_embedding_is_the_models_last_layers_averaged_over_time(tmp_path, family, samples):
    model, extractor = save_model(tmp_path, family)
    inputs = extractor(noise(samples), sampling_rate=16000, return_tensors="pt")[extractor.model_input_names[0]]
    with torch.no_grad():
        states = (model.model.encoder if family == "whisper" else model.wav2vec2)(
            inputs, output_hidden_states=True
        ).hidden_states
    expected = torch.cat([states[-2].mean(1), states[-1].mean(1)], dim=1)
    np.testing.assert_allclose(encoder(tmp_path, family).embed([noise(samples)], "cpu"), expected, atol=1e-4)


@pytest.mark.parametrize("family", ["whisper", "wav2vec2"])
def test_an_embedding_does_not_depend_on_its_batch(tmp_path, family):
    save_model(tmp_path, family)
    clips = [
        noise(8000),
        9 * noise(7999),
        noise(7900) / 99,
        noise(5),
        noise(20_000),
        noise(500_000),
        np.zeros(8000, np.float32),
    ]
    model = encoder(tmp_path, family)
    together = model.embed(clips, "cpu")
    assert np.isfinite(together).all()
    np.testing.assert_allclose(together, np.concatenate([model.embed([clip], "cpu") for clip in clips]), atol=1e-4)


@isolated
def test_a_study_computes_embeddings_on_ray_once_and_knows_the_model_by_its_weights(tmp_path, speech):
    save_model(tmp_path, "wav2vec2")
    sections = {"features": {"kind": "embedding", "name": "wav2vec2"}, "model": None}
    file = write_study(tmp_path, speech, **sections, selection={"rankings": "random", "iterations": 2})
    assert "linear reaches" in emosift("run", file, "--out", tmp_path / "results").stdout

    inputs = prepare(read_study(file))
    clip = inputs.manifest.utterances[5].clip
    expected = inputs.source.encoder().embed(list(decode([clip])), "cpu")
    inputs.source.encoder = None  # the cache must serve
    np.testing.assert_allclose(inputs.load()[0].frames[5:6], expected, atol=1e-4)

    with pytest.raises(InputError, match="hmm-ann reads windows"):
        run_inline(
            write_study(tmp_path, speech, "other.yaml", **sections | {"model": {"kind": "hmm-ann"}}), tmp_path / "other"
        )
    save_model(tmp_path, "wav2vec2", seed=1)
    with pytest.raises(InputError, match=r"features.name has changed"):
        run_inline(file, tmp_path / "results")


def test_a_folder_that_is_no_speech_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"needs a config.json"):
        encoder(tmp_path, ".")
    save_model(tmp_path, "whisper")
    with pytest.raises(InputError, match="has 3 layers, not 4"):
        encoder(tmp_path, "whisper", layers=4)
    (tmp_path / "whisper/config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(InputError, match="is a bert model"):
        encoder(tmp_path, "whisper")


@isolated
def test_no_thread_touches_ray_once_the_tasks_are_closed(tmp_path):
    """A call to a Ray that has shut down would start a new one, with none of the loopback settings."""
    with connect("local"):
        import ray

        from study.launch.embedding import EmbeddingTasks

        with EmbeddingTasks(None, ResourcesSection()) as tasks, pytest.raises(InputError, match="AttributeError"):
            tasks.compute([noise(800)])
    with pytest.raises(CancelledError):
        tasks.compute([noise(800)])
    assert not ray.is_initialized()
