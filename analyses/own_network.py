"""Which machine has a GRU from my own training loop learned?

python analyses/own_network.py
"""

import torch
from torch import nn

import probe


class NoThreeZeros(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rnn, self.readout = nn.GRU(2, 16, batch_first=True), nn.Linear(16, 2)

    def forward(self, bits: torch.Tensor) -> torch.Tensor:
        return self.readout(self.rnn(torch.eye(2)[bits])[1][0])


torch.manual_seed(0)
model = NoThreeZeros()
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
for step in range(450):
    bits = torch.randint(2, (32, 1 + step % 15))
    accepted = torch.tensor(["000" not in "".join(map(str, row)) for row in bits.tolist()])
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(bits), accepted.long()).backward()
    optimizer.step()

run = probe.wrap(model, "tomita-4", inputs=["0", "1"], classes=["False", "True"])
result = probe.analyze("fsa", run)
print(*result.findings, result.save("reports/own-network"), sep="\n")
