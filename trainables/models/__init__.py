"""The classifiers, behind one interface."""

from trainables.models.gmm_hmm import GmmHmm
from trainables.models.hmm_ann import HmmAnn
from trainables.models.interface import Classifier, Model
from trainables.models.linear import Linear

MODELS: dict[str, type[Model]] = {model.kind: model for model in (HmmAnn, GmmHmm, Linear)}

__all__ = ["MODELS", "Classifier", "GmmHmm", "HmmAnn", "Linear", "Model"]
