import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from tests.arrays import all_training, make_corpus, training_windows
from trainables.models import Linear


@pytest.mark.parametrize("l2", [0.001, 0.05, 5])
@pytest.mark.parametrize(("length", "features"), [(1, 8), (1, 400), (12, 4)])
def test_it_is_scikit_learns_balanced_logistic_regression(l2, length, features):
    labels = np.repeat([0, 1, 2], [120, 40, 15])
    data = all_training(make_corpus([length] * len(labels), labels, features=features, separation=0.4 / length))
    frames = data.corpus.frames.reshape(len(labels), length, features).astype(float)
    vectors = scale(frames[:, 0] if length == 1 else np.hstack([frames.mean(1), frames.std(1)]))
    peer = LogisticRegression(C=1 / (l2 * vectors.shape[1]), class_weight="balanced", tol=1e-9, max_iter=5000).fit(
        vectors, labels
    )
    classifier = Linear(l2).fit(data, training_windows(data), np.random.default_rng(0))
    scores = np.exp(classifier.score_utterances(data.fold.train))
    np.testing.assert_allclose(scores / scores.sum(1, keepdims=True), peer.predict_proba(vectors), atol=5e-3)
