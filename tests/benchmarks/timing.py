"""Timing ours and a peer in turn, and printing the ratio."""

import time


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turn(*contenders, rounds=3):
    """Each one's best time. They alternate, so that a busy spell of the machine hits them alike."""
    return [min(times) for times in zip(*([seconds(work) for work in contenders] for _ in range(rounds)), strict=True)]


def show(work, against, ours, theirs):
    print(f"{work:<58}{against:<30}{theirs / ours:7.1f}x   ({ours:.4g} s against {theirs:.4g} s)", flush=True)


def figure(what, value):
    print(f"{what:<88}{value}", flush=True)
