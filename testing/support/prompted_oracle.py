"""Compares us with transformers on one T5 folder, in fp32.

For a model of your own:
python -m testing.support.t5_oracle DIR SOURCE TARGET LANGUAGE PREFIX [LINES]
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from testing.support.programs import lines, run, tokendrop

torch.set_num_threads(1)  # Spinning threads would starve the programs under test.


@dataclass(frozen=True)
class Agreement:
    equal_ids: int
    largest_gap: float  # Between log-probabilities under teacher forcing.
    equal_outputs: int  # Of greedy search.


class Oracle:
    def __init__(self, folder):
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
        # Its cache has only as many layers as the encoder.
        config = self.model.config
        self.can_cache = (
            getattr(config, "num_decoder_layers", 0) <= config.num_hidden_layers
        )
        # Like us, it gives no share to padding, sentinels and rows without a piece.
        pieces = range(self.model.config.vocab_size)
        pieces = self.tokenizer.convert_ids_to_tokens(list(pieces))
        self.no_words = [
            i
            for i, piece in enumerate(pieces)
            if piece in (None, "<pad>") or piece.startswith("<extra_id_")
        ]

    @torch.no_grad()
    def log_probabilities(self, source, target):
        labels = torch.tensor([target])
        logits = self.model(torch.tensor([source]), labels=labels).logits[0]
        logits[:, self.no_words] = -torch.inf
        return logits.log_softmax(1).gather(1, labels.T)[:, 0]

    @torch.no_grad()
    def translate(self, texts, limit):
        ids = self.model.generate(
            **self.tokenizer(texts, return_tensors="pt", padding=True),
            num_beams=1,
            use_cache=self.can_cache,
            max_new_tokens=limit,
            min_new_tokens=1,
            suppress_tokens=[*self.no_words, self.tokenizer.unk_token_id],
        )
        return self.tokenizer.batch_decode(
            ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )


def compare(folder, pairs, language, prefix, limit=120):
    oracle, sources = Oracle(folder), [prefix + source for source, _ in pairs]
    probes = [
        {"source": source, "target": target}
        for source, (_, target) in zip(sources, pairs, strict=True)
    ]
    text = "".join(json.dumps(probe) + "\n" for probe in probes)
    found = map(json.loads, lines(run("model-probe", folder, stdin=text).stdout))
    equal_ids, gap = 0, 0.0
    for probe, ours in zip(probes, found, strict=True):
        equal_ids += all(ours[k] == oracle.tokenizer.encode(probe[k]) for k in probe)
        theirs = oracle.log_probabilities(ours["source"], ours["target"])
        apart = theirs - torch.tensor(ours["log_probabilities"])
        gap = max(gap, apart.abs().nan_to_num(torch.inf).max().item())

    flags = ["--target-lang", language, "--no-split", "--beam=1", "--max-length", limit]
    text = "".join(source + "\n" for source, _ in pairs)
    outputs = lines(tokendrop("translate", "--model", folder, *flags, stdin=text))
    expected = [
        output.strip()
        for at in range(0, len(sources), 20)
        for output in oracle.translate(sources[at : at + 20], limit)
    ]
    equal = sum(a == b for a, b in zip(outputs, expected, strict=True))
    return Agreement(equal_ids, gap, equal)


if __name__ == "__main__":
    folder, source, target, language, prefix, *count = sys.argv[1:]
    sides = (lines(Path(path).read_text()) for path in (source, target))
    pairs = list(zip(*sides, strict=True))[: int(count[0]) if count else 200]
    print(f"of {len(pairs)} lines:", compare(folder, pairs, language, prefix))
