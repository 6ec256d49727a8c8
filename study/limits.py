"""Limits, well above real use. Past one, a quick refusal is kinder than an hour of swapping."""

STUDY_BYTES = 1 << 20
STUDY_DEPTH = 16
STUDY_VALUES = 200_000  # after aliases are expanded
MANIFEST_BYTES = 2 << 30
MANIFEST_ROWS = 2_000_000
UTTERANCE_SECONDS = 1800
TRIALS = 100_000
