"""The HMM-ANN as a competent user of PyTorch would write it."""

import torch
from torch import nn


class PlainNetwork:
    """`tuned` adds bf16 autocast and the fused optimiser."""

    def __init__(self, inputs, hidden, classes, device="cpu", tuned=False):
        self.net = nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, classes)).to(device)
        for layer in self.net[::2]:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.device, self.tuned = device, tuned
        self.set_rate(0.01)

    def set_rate(self, rate):
        """Also clears the momentum."""
        self.optimiser = torch.optim.SGD(self.net.parameters(), rate, 0.9, weight_decay=2e-5, fused=self.tuned or None)

    def train_epoch(self, windows, labels, batch):
        for rows in torch.randperm(len(windows), device=self.device).split(batch):
            self.optimiser.zero_grad()
            with torch.autocast(self.device, torch.bfloat16, enabled=self.tuned):
                loss = nn.functional.cross_entropy(self.net(windows[rows]), labels[rows])
            loss.backward()
            self.optimiser.step()

    @torch.inference_mode()
    def log_posteriors(self, windows):
        with torch.autocast(self.device, torch.bfloat16, enabled=self.tuned):
            return torch.cat([self.net(part).log_softmax(1) for part in windows.split(1024)]).float().cpu()
