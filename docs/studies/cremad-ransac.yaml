# The 2010 study on CREMA-D, with the paper's grid of models.
corpus: {path: corpora/cremad}
split:
  validation: [1003, 1010, 1017, 1024, 1031, 1038, 1045, 1052, 1059, 1066, 1073, 1080, 1087]
  test: [1005, 1012, 1019, 1026, 1033, 1040, 1047, 1054, 1061, 1068, 1075, 1082, 1089,
         1007, 1014, 1021, 1028, 1035, 1042, 1049, 1056, 1063, 1070, 1077, 1084, 1091]
features: {normalize: speaker}
model: {kind: gmm-hmm, states: [1, 2], mixtures: [16, 56, 80, 160]}
cleaning: {methods: [ransac]}
seeds: 2
