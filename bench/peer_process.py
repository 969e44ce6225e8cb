"""CTranslate2 as its users would run it, in a process whose memory is its own.

Reads a JSON job a line, and answers with the seconds it took and its result.
"""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

# CTranslate2 imports these for its converters whenever they are installed.
sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]

import ctranslate2  # noqa: E402
import sentencepiece  # noqa: E402


class Engine:
    def __init__(self, folder: str, max_length: int, **settings: Any) -> None:
        self.translator = ctranslate2.Translator(folder, **settings)
        self.max_length = max_length
        self.source, self.target = (
            sentencepiece.SentencePieceProcessor(str(Path(folder, f"{side}.spm")))
            for side in ("source", "target")
        )

    def encode(self, text: str) -> list[str]:
        first, *others = text.split("<unk>")
        pieces: list[str] = self.source.encode(first, out_type=str)
        for fragment in others:
            pieces += ["<unk>", *self.source.encode(fragment, out_type=str)]
        return [*pieces, "</s>"]

    def translate(self, texts: list[str], batch: int) -> list[str]:
        results = self.translator.translate_batch(
            [self.encode(text) for text in texts],
            max_batch_size=batch,
            beam_size=4,
            length_penalty=1,
            max_decoding_length=self.max_length,
            disable_unk=True,
        )
        return [
            self.target.decode(r.hypotheses[0]).replace("▁", " ").strip()
            for r in results
        ]

    def translate_each(self, texts: list[str]) -> list[str]:
        return [self.translate([text], 1)[0] for text in texts]

    def evaluate(
        self,
        variants: list[list[list[str]]],
        references: list[str],
        batch: int,
        distinct: bool,
    ) -> list[float]:
        """The mean BLEU at each rate. The noisy test sets come ready made."""
        import sacrebleu

        inputs = [text for rate in variants for variant in rate for text in variant]
        if distinct:
            inputs = list(dict.fromkeys(inputs))
        outputs = dict(zip(inputs, self.translate(inputs, batch), strict=True))
        bleu = sacrebleu.BLEU(references=[references])
        return [
            statistics.mean(
                bleu.corpus_score([outputs[text] for text in variant], None).score
                for variant in rate
            )
            for rate in variants
        ]


def main() -> None:
    engine = Engine(**json.loads(sys.argv[1]))
    for line in sys.stdin:
        job = json.loads(line)
        start = time.perf_counter()
        result = getattr(engine, job.pop("method"))(**job)
        print(json.dumps([time.perf_counter() - start, result]), flush=True)


if __name__ == "__main__":
    main()
