"""A --metric-command: how close each output is in meaning to its reference.

Without a reference it compares the output with the source, as the model is
multilingual. It needs torch and transformers.

    tokendrop eval ... --metric-command 'python examples/embedding_metric.py [MODEL]'
"""

import itertools
import json
import sys

import torch
from transformers import AutoModel, AutoTokenizer

DEFAULT = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
name = sys.argv[1] if len(sys.argv) > 1 else DEFAULT
tokenizer = AutoTokenizer.from_pretrained(name)
model = AutoModel.from_pretrained(name)


def embed(texts: list[str]) -> torch.Tensor:
    """The sum of each text's token vectors."""
    tokens = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
    with torch.inference_mode():
        vectors = model(**tokens).last_hidden_state
    return (vectors * tokens["attention_mask"].unsqueeze(-1)).sum(1)


for rows in itertools.batched(map(json.loads, sys.stdin.buffer), 32):
    outputs = embed([row["output"] for row in rows])
    meant = embed([row["reference"] or row["source"] for row in rows])
    print(*torch.cosine_similarity(outputs, meant).tolist(), sep="\n", flush=True)
