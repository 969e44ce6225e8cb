"""CTranslate2 as its users would run it, in a process whose memory is its own.

Reads a JSON job a line, and answers with the seconds it took and its result.
"""

import json
import statistics
import sys
import time
from itertools import chain
from pathlib import Path
from typing import Any

# CTranslate2 imports these for its converters whenever they are installed.
sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]

import ctranslate2  # noqa: E402
import sentencepiece  # noqa: E402


class Engine:
    def __init__(
        self, folder: str, max_length: int, prefix: str, **settings: Any
    ) -> None:
        self.translator = ctranslate2.Translator(folder, **settings)
        self.max_length, self.prefix = max_length, prefix
        self.source, self.target = (
            sentencepiece.SentencePieceProcessor(str(Path(folder, f"{side}.spm")))
            for side in ("source", "target")
        )

    def encode(self, texts: list[str]) -> list[list[str]]:
        """In one call of SentencePiece, which spreads it over the cores."""
        parts = [(self.prefix + text).split("<unk>") for text in texts]
        fragments = iter(self.source.encode(list(chain(*parts)), out_type=str))
        sources = []
        for own in parts:
            pieces = next(fragments)
            for _ in own[1:]:
                pieces += ["<unk>", *next(fragments)]
            sources.append([*pieces, "</s>"])
        return sources

    def translate(self, texts: list[str], batch: int, beam: int = 4) -> list[str]:
        results = self.translator.translate_batch(
            self.encode(texts),
            max_batch_size=batch,
            beam_size=beam,
            length_penalty=1,
            max_decoding_length=self.max_length,
            disable_unk=True,
        )
        outputs = self.target.decode([result.hypotheses[0] for result in results])
        return [text.replace("▁", " ").strip() for text in outputs]

    def translate_each(self, texts: list[str], beam: int = 4) -> list[str]:
        return [self.translate([text], 1, beam)[0] for text in texts]

    def evaluate(
        self,
        variants: list[list[list[str]]],
        references: list[str],
        batch: int,
    ) -> list[float]:
        """The mean BLEU at each rate. The noisy test sets come ready made, and an
        input that occurs twice is translated once."""
        import sacrebleu

        inputs = [text for rate in variants for variant in rate for text in variant]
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
