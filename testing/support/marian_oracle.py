"""Compares us with transformers and CTranslate2 on one Marian folder.

For a model of your own:
python -m testing.support.marian_oracle DIR SOURCE TARGET [LINES]
"""

import json
import sys
from pathlib import Path

import ctranslate2
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from testing.support.programs import lines, run, tokendrop

torch.set_num_threads(1)  # Spinning threads would starve the programs under test.


def load(folder):
    model, info = AutoModelForSeq2SeqLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    assert not info["mismatched_keys"]
    assert all("embed_positions" in key for key in info["missing_keys"])
    return AutoTokenizer.from_pretrained(folder), model.eval()


def ours(folder, sources, *flags):
    text = "".join(f"{source}\n" for source in sources)
    return lines(tokendrop("translate", "--model", folder, "--raw", *flags, stdin=text))


def until_written(translate, sources, limit):
    """Gives a peer our rule that an output does not end after only spaces.

    `translate(texts, least)` searches greedily for at least `least` pieces.
    """
    outputs = [""] * len(sources)
    for least in range(1, limit + 1):
        blank = [i for i, output in enumerate(outputs) if not output]
        for at in range(0, len(blank), 20):
            places = blank[at : at + 20]
            found = translate([sources[i] for i in places], least)
            for i, output in zip(places, found, strict=True):
                outputs[i] = output
    return outputs


@torch.no_grad()
def by_transformers(folder, sources, limit, **options):
    """Greedy. Like us, it is not forced to end at last."""
    tokenizer, model = load(folder)
    model.generation_config.max_length = None
    model.generation_config.forced_eos_token_id = None

    def translate(texts, least):
        batch = tokenizer(texts, return_tensors="pt", padding=True)
        batch["input_ids"] *= batch["attention_mask"]
        ids = model.generate(
            **batch, num_beams=1, max_new_tokens=limit, min_new_tokens=least, **options
        )
        for row in ids[:, 1:].tolist():
            end = (
                row.index(tokenizer.eos_token_id)
                if tokenizer.eos_token_id in row
                else limit
            )
            pieces = [tokenizer.decoder[i] for i in row[:end]]
            tokenizer._decode_use_source_tokenizer = False
            yield tokenizer.convert_tokens_to_string(pieces)

    return until_written(translate, sources, limit)


def by_ctranslate2(folder, converted, sources, limit):
    ctranslate2.converters.TransformersConverter(str(folder)).convert(str(converted))
    tokenizer = AutoTokenizer.from_pretrained(folder)
    translator = ctranslate2.Translator(str(converted))

    def translate(texts, least):
        results = translator.translate_batch(
            [tokenizer.convert_ids_to_tokens(tokenizer.encode(text)) for text in texts],
            beam_size=1,
            min_decoding_length=least,
            max_decoding_length=limit,
            disable_unk=True,
        )
        return [tokenizer.convert_tokens_to_string(r.hypotheses[0]) for r in results]

    return until_written(translate, sources, limit)


@torch.no_grad()
def teacher_forced(tokenizer, model, source, target):
    """The ids of both sides, and the logits for each target token."""
    pair = tokenizer(source, text_target=target, return_tensors="pt")
    labels = pair.pop("labels")[0]
    start = torch.tensor([model.config.decoder_start_token_id])
    inputs = torch.cat([start, labels[:-1]])[None]
    return (
        pair["input_ids"][0],
        labels,
        model(**pair, decoder_input_ids=inputs).logits[0],
    )


def compare(folder, sources, targets, limit):
    """Lines with other ids, the largest gap in log-probability, other outputs."""
    tokenizer, model = load(folder)
    padding = next(i for i, piece in tokenizer.decoder.items() if piece == "<pad>")
    pairs = [{"source": s, "target": t} for s, t in zip(sources, targets, strict=True)]
    stdin = "".join(json.dumps(pair) + "\n" for pair in pairs)
    other_ids, gap = 0, 0.0
    for pair, line in zip(
        pairs, lines(run("model-probe", folder, stdin=stdin).stdout), strict=True
    ):
        found = json.loads(line)
        source, labels, logits = teacher_forced(tokenizer, model, **pair)
        if (found["source"], found["target"]) != (source.tolist(), labels.tolist()):
            other_ids += 1
            continue
        logits[:, padding] = -torch.inf
        expected = logits.log_softmax(1).gather(1, labels[:, None])[:, 0]
        gap = max(
            gap,
            (expected - torch.tensor(found["log_probabilities"])).abs().max().item(),
        )
    greedy = ours(folder, sources, "--beam", 1, "--max-length", limit)
    theirs = by_transformers(folder, sources, limit)
    return {
        "lines": len(sources),
        "distinct_outputs": len(set(greedy)),
        "other_ids": other_ids,
        "largest_gap": gap,
        "other_outputs": sum(a != b for a, b in zip(greedy, theirs, strict=True)),
    }


if __name__ == "__main__":
    count = int(sys.argv[4]) if len(sys.argv) > 4 else 200
    sides = (lines(Path(name).read_text())[:count] for name in sys.argv[2:4])
    print(json.dumps(compare(sys.argv[1], *sides, limit=128)))
