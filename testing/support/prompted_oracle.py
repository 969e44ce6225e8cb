"""Compares us with transformers on a folder of T5, M2M100 or NLLB, in fp32.

For a model of your own, where only a T5 has a PREFIX:
python -m testing.support.prompted_oracle DIR SOURCE TARGET FROM TO [PREFIX]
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
class Task:
    source: str
    target: str
    prefix: str = ""

    def flags(self):
        return ["--source-lang", self.source, "--target-lang", self.target]


@dataclass(frozen=True)
class Agreement:
    equal_ids: int
    largest_gap: float  # Between log-probabilities under teacher forcing.
    equal_outputs: int  # Of greedy search.


class Oracle:
    def __init__(self, folder, task):
        self.prefix = task.prefix
        self.tokenizer = tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
        self.forced = []
        if not task.prefix:
            tokenizer.src_lang, tokenizer.tgt_lang = task.source, task.target
            self.forced = tokenizer(text_target="").input_ids[:1]
        # Like us, it gives no share to padding, sentinels, languages and spare rows.
        special = set(tokenizer.all_special_ids)
        special -= {
            tokenizer.bos_token_id,
            tokenizer.eos_token_id,
            tokenizer.unk_token_id,
        }
        special |= set(getattr(tokenizer, "id_to_lang_token", []))
        words = set(tokenizer.get_vocab().values()) - special
        self.no_words = sorted(set(range(self.model.config.vocab_size)) - words)

    def ids(self, source, target):
        encoded = self.tokenizer(self.prefix + source, text_target=target)
        return [encoded.input_ids, encoded.labels]

    @torch.no_grad()
    def logits(self, source, target):
        source, labels = torch.tensor([source]), torch.tensor([target])
        return self.model(source, labels=labels, use_cache=False).logits[0]

    def log_probabilities(self, source, target):
        logits = self.logits(source, target)
        logits[:, self.no_words] = -torch.inf
        return logits.log_softmax(1)[range(len(target)), target]

    @torch.no_grad()
    def translate(self, texts, limit):
        config, tokenizer = self.model.config, self.tokenizer
        start = [config.decoder_start_token_id, *self.forced]
        texts = [self.prefix + text for text in texts]
        ids = self.model.generate(
            **tokenizer(texts, return_tensors="pt", padding=True),
            decoder_input_ids=torch.tensor([start] * len(texts)),
            num_beams=1,
            # Its cache has only as many layers as the encoder.
            use_cache=getattr(config, "num_decoder_layers", 0)
            <= config.num_hidden_layers,
            max_new_tokens=limit,
            min_new_tokens=1,
            forced_eos_token_id=None,
            suppress_tokens=[*self.no_words, tokenizer.unk_token_id],
        )
        outputs = tokenizer.batch_decode(
            ids[:, len(start) :],
            skip_special_tokens=True,
            clean_up_tokenization_spaces=False,
        )
        return [output.strip() for output in outputs]


def ours(folder, task, sources, limit, *more):
    flags = [*task.flags(), "--raw", "--beam=1", "--max-length", limit, *more]
    text = "".join(source + "\n" for source in sources)
    return lines(tokendrop("translate", "--model", folder, *flags, stdin=text))


def compare(folder, pairs, task, limit=120):
    oracle = Oracle(folder, task)
    text = "".join(json.dumps({"source": s, "target": t}) + "\n" for s, t in pairs)
    probe = run("model-probe", folder, task.source, task.target, stdin=text)
    equal_ids, gap, free = 0, 0.0, len(oracle.forced)
    for pair, found in zip(pairs, map(json.loads, lines(probe.stdout)), strict=True):
        equal_ids += [found["source"], found["target"]] == oracle.ids(*pair)
        theirs = oracle.log_probabilities(found["source"], found["target"])
        apart = theirs[free:] - torch.tensor(found["log_probabilities"][free:])
        gap = max(gap, apart.abs().nan_to_num(torch.inf).max().item())

    sources = [source for source, _ in pairs]
    expected = [
        output
        for at in range(0, len(sources), 20)
        for output in oracle.translate(sources[at : at + 20], limit)
    ]
    outputs = ours(folder, task, sources, limit)
    equal = sum(a == b for a, b in zip(outputs, expected, strict=True))
    return Agreement(equal_ids, gap, equal)


if __name__ == "__main__":
    folder, source, target, *task = sys.argv[1:]
    sides = (lines(Path(path).read_text()) for path in (source, target))
    pairs = list(zip(*sides, strict=True))[:200]
    print(f"of {len(pairs)} lines:", compare(folder, pairs, Task(*task)))
