# The 2015 study on EmoDB, with a smaller network and fewer steps than the paper's.
corpus: {path: corpora/emodb}
split: {validation: [09, 11], test: [12, 14, 15, 16]}
features: {normalize: speaker}
model: {kind: hmm-ann, hidden: 256, batch: 128}
selection: {iterations: 15}
