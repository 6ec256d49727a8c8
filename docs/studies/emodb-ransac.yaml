# The 2010 study on EmoDB, whose classes are too small for the paper's larger mixtures.
corpus: {path: corpora/emodb}
split: {validation: [09, 11], test: [12, 14, 15, 16]}
features: {normalize: speaker}
model: {kind: gmm-hmm, states: [1, 2], mixtures: [16, 56]}
cleaning: {methods: [ransac]}
