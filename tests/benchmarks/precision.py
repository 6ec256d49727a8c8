"""Whether bfloat16 costs accuracy: the same ten seeds in both precisions, on EmoDB."""

import analysis
from analysis.significance import paired_t
from tests.benchmarks.commands import EMODB_SPLIT, real_corpus, timed, workspace
from tests.benchmarks.timing import figure
from tests.files import write_study

if __name__ == "__main__":
    with workspace() as folder:
        sections = {
            "split": EMODB_SPLIT,
            "features": {"normalize": "speaker"},
            "model": {"precision": ["bfloat16", "float32"]},
        }
        timed("run", write_study(folder, real_corpus("emodb"), **sections, seeds=10), "--out", folder / "results")
        uars = 100 * analysis.load(folder / "results").query("from iterations").pivot(
            index="seed", columns="precision", values="test_uar"
        )
    for precision in uars:
        figure(
            f"Test UAR in {precision}", f"{uars[precision].mean():.2f}%, standard deviation {uars[precision].std():.2f}"
        )
    gap = paired_t(uars.bfloat16 - uars.float32, 0.05)
    figure("bfloat16 minus float32", f"{gap.mean:+.2f} points, 95% interval {gap.low:+.2f} to {gap.high:+.2f}")
