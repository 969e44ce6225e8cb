"""The models and texts on which we are measured against CTranslate2."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
import sentencepiece
from ctranslate2 import converters, specs
from safetensors.numpy import load_file

from bench import marian_model
from bench.programs import BUNDLED, MADE, ROOT, read_lines

NEWS = {"ro": "wmt16-enro/newstest2016", "de": "wmt-news-ende/test2014"}


@dataclass(frozen=True)
class Subject:
    name: str
    folder: Path
    converted: Path  # The same weights for CTranslate2, with source.spm and target.spm.
    sources: list[str]
    references: list[str]
    singles: list[str]  # The sources that are also sent one at a time.
    max_length: int
    prefix: str = ""  # CTranslate2's caller must put it in front of each source.
    flags: tuple[str, ...] = ()  # For our server.


def fill_layer(spec: Any, weights: dict[str, Any], prefix: str) -> None:
    def linear(layer: Any, *names: str) -> None:
        layer.weight, layer.bias = (
            numpy.concatenate([weights[f"{prefix}.{name}.{part}"] for name in names])
            for part in ("weight", "bias")
        )

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = (
            weights[f"{prefix}.{name}.{part}"] for part in ("weight", "bias")
        )

    own = spec.self_attention
    linear(own.linear[0], *(f"self_attn.{x}_proj" for x in "qkv"))
    linear(own.linear[1], "self_attn.out_proj")
    norm(own.layer_norm, "self_attn_layer_norm")
    if "decoder" in prefix:
        cross = spec.attention
        linear(cross.linear[0], "encoder_attn.q_proj")
        linear(cross.linear[1], "encoder_attn.k_proj", "encoder_attn.v_proj")
        linear(cross.linear[2], "encoder_attn.out_proj")
        norm(cross.layer_norm, "encoder_attn_layer_norm")
    linear(spec.ffn.linear_0, "fc1")
    linear(spec.ffn.linear_1, "fc2")
    norm(spec.ffn.layer_norm, "final_layer_norm")


def convert_pre_norm(folder: Path, output: Path) -> None:
    """Through CTranslate2's model specification, as its converter is post-norm only."""
    shape = json.loads((folder / "config.json").read_text())["architecture"]
    weights = load_file(folder / "model.safetensors")
    spec = specs.TransformerSpec.from_config(
        (shape["encoder_layers"], shape["decoder_layers"]),
        shape["heads"],
        pre_norm=True,
    )
    angles = numpy.outer(
        range(shape["max_positions"]),
        1e4 ** -numpy.linspace(0, 1, shape["width"] // 2, endpoint=False),
    )
    for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = numpy.hstack(
            [numpy.sin(angles), numpy.cos(angles)]
        ).astype("float32")
        stack.layer_norm.gamma = weights[f"model.{name}.layer_norm.weight"]
        stack.layer_norm.beta = weights[f"model.{name}.layer_norm.bias"]
        for i, layer in enumerate(stack.layer):
            fill_layer(layer, weights, f"model.{name}.layers.{i}")
    for layer in (
        spec.encoder.embeddings[0],
        spec.decoder.embeddings,
        spec.decoder.projection,
    ):
        layer.weight = weights["model.shared.weight"]
    spec.decoder.projection.bias = weights["final_logits_bias"][0]
    spec.decoder.start_from_zero_embedding = True
    spec.config.decoder_start_token = "</s>"
    processor = sentencepiece.SentencePieceProcessor(str(folder / "joint.spm"))
    pieces = processor.id_to_piece(list(range(processor.get_piece_size())))
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.validate()
    spec.optimize()
    output.mkdir(parents=True, exist_ok=True)
    spec.save(str(output))
    for side in ("source", "target"):
        shutil.copy(folder / "joint.spm", output / f"{side}.spm")


def convert_marian(folder: Path) -> Path:
    converter = converters.TransformersConverter(
        str(folder), copy_files=["source.spm", "target.spm"]
    )
    return Path(converter.convert(str(MADE / "base-ct2"), force=True))


def convert_t5(folder: Path) -> Path:
    converted = MADE / f"{folder.name}-ct2"
    converters.TransformersConverter(str(folder)).convert(str(converted), force=True)
    for side in ("source", "target"):
        shutil.copy(folder / "spiece.model", converted / f"{side}.spm")
    return converted


def bundled(data: Path | None) -> Subject:
    convert_pre_norm(BUNDLED, MADE / "bundled-ct2")
    sources, references = (
        read_lines(data, "multi30k/test2016", side) for side in ("en", "de")
    )
    return Subject(
        "bundled",
        BUNDLED,
        MADE / "bundled-ct2",
        sources,
        references,
        sources[:200],
        100,
    )


def base(data: Path | None, folder: Path | None) -> Subject:
    """Without `folder`, random weights that never end, stopped at 30 pieces."""
    sides = ("en", "ro") if data else ("en", "de")
    sources, references = (
        read_lines(data, "wmt16-enro/newstest2016", side)[:200] for side in sides
    )
    max_length = 256 if folder else marian_model.BASE_LENGTH
    if not folder:
        folder = marian_model.make_base(data)
    return Subject(
        "base-size",
        folder,
        convert_marian(folder),
        sources,
        references,
        sources[:6],
        max_length,
    )


def pulled_t5(name: str = "t5-small") -> Path:
    folder = MADE / name
    pull: list[str | Path] = [ROOT / "run", "pull", f"google-t5/{name}", folder]
    subprocess.run(pull, check=True, stdout=subprocess.DEVNULL)
    return folder


def t5(
    data: Path | None, folder: Path | None, language: str = "ro", lines: int = 200
) -> Subject:
    """Without `folder`, t5-small. Without `data`, German on the bundled sample."""
    folder = folder or pulled_t5()
    language = language if data else "de"
    sources, references = (
        read_lines(data, NEWS[language], side)[:lines] for side in ("en", language)
    )
    tasks = json.loads((folder / "config.json").read_text())["task_specific_params"]
    return Subject(
        folder.name,
        folder,
        convert_t5(folder),
        sources,
        references,
        sources[:6],
        256,
        prefix=tasks[f"translation_en_to_{language}"]["prefix"],
        flags=("--target-lang", language),
    )
