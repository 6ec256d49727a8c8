cleaning:
  draws: 2
  methods:
  - ransac
  search_model:
    mixtures: 1
corpus:
  noise: 0.2
  path: speech.csv
  skip_unreadable: true
model:
  kind: gmm-hmm
  max_epochs: 2
  mixtures: 1
seeds: 3
selection:
  initial: 0.25
  iterations: 3
  levels: sucb
  rankings:
  - uniform
  - random
split:
  test:
  - s04
  - s05
  - s06
  - s07
  validation:
  - s03
