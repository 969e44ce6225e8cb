"""Calls Translate and NoisyEval from Python.

pip install CHECKOUT/client/python
python client.py 127.0.0.1:50051 token-drop
"""

import sys

import tokendrop


def main(target: str = "127.0.0.1:50051", model: str = "") -> None:
    source, reference = "A dog runs on the beach.", "Ein Hund rennt am Strand."
    with tokendrop.Client(target) as client:
        print(client.translate(source, model=model).text)

        report = client.noisy_eval([source], [reference], model=model)
        for cell in report.systems[0].results:
            print(f"rate {cell.rate:.2f}: BLEU {cell.bleu:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
