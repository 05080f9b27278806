"""What does a GPT-2 that has read a regular language think may come next?

The language is Tomita's fourth: strings of 0 and 1 without 000. It needs `transformers`.

python analyses/language_model.py
"""

import torch
from transformers import GPT2Config, GPT2LMHeadModel

import probe

WORDS = ["0", "1", "<s>"]
CONTEXT = 16
STEPS = 200


def strings(count: int) -> torch.Tensor:
    """After the start token, each token is a toss of a coin unless it follows 00."""
    ids = torch.randint(2, (count, CONTEXT))
    ids[:, 0] = WORDS.index("<s>")
    for at in range(3, CONTEXT):
        ids[(ids[:, at - 2 : at] == 0).all(dim=1), at] = 1
    return ids


torch.manual_seed(0)
sizes = {"n_positions": CONTEXT, "n_embd": 32, "n_layer": 2, "n_head": 4}
tokens = {"vocab_size": 3, "bos_token_id": 2, "eos_token_id": None}
model = GPT2LMHeadModel(GPT2Config(initializer_range=0.15, **tokens, **sizes))
model.eval()  # every batch is new, so it needs no dropout
optimiser = torch.optim.AdamW(model.parameters())
schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, total_steps=STEPS)
for _ in range(STEPS):
    batch = strings(32)
    optimiser.zero_grad()
    logits = model(batch[:, :-1]).logits
    torch.nn.functional.cross_entropy(logits.transpose(1, 2), batch[:, 1:]).backward()
    optimiser.step()
    schedule.step()

run = probe.wrap(
    model, "tomita-4", inputs=WORDS, bos="<s>", output="next-token", context=CONTEXT, save=False
)
result = probe.analyze("fsa", run)
print(*result.findings, result.runs[0]["allowed_next"], sep="\n")
print(probe.evaluate(run, ["1 0 0 0"], by_token=True)[["token", "surprisal"]])
print(result.save("reports/language-model"))
