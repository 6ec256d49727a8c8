# The 2015 study on CREMA-D, cut to 12 training speakers and a small network so that two cores can run it.
corpus: {path: corpora/cremad}
split:
  train: [1001, 1002, 1004, 1006, 1008, 1009, 1011, 1013, 1015, 1016, 1018, 1020]
  validation: [1003, 1010, 1017, 1024, 1031]
  test: [1005, 1007, 1012, 1014, 1019, 1021, 1026, 1028, 1033, 1035, 1040, 1042, 1047]
features: {normalize: speaker}
model: {kind: hmm-ann, hidden: 128, batch: 512, rate: 0.04, min_rate: 0.002}
selection: {levels: [ucb, sucb], iterations: 8}
seeds: 6
