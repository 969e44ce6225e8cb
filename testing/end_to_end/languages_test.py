"""A model translates into the language that was asked for, or refuses."""

import json
import shutil

import grpc
import pytest
from transformers.models.m2m_100 import tokenization_m2m_100
from transformers.models.nllb import tokenization_nllb

from bench import marian_model
from bench.stubs import messages
from testing.support import language_lists, marian_oracle
from testing.support.calls import DOG, HUND
from testing.support.programs import (
    BASELINE,
    PAIRS,
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    lines,
    refusal,
    report,
    run,
    tokendrop,
)
from testing.support.small_folders import TEXT, build_fairseq, build_t5, with_languages
from testing.support.web import WebServer

NLLB = tokenization_nllb.FAIRSEQ_LANGUAGE_CODES
M2M100 = tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES["m2m100"]
MADLAD = language_lists.MADLAD_LANGUAGES.split()
NO_LANGUAGES = language_lists.MADLAD_OTHERS.split()
GROUPS = {name: codes.split() for name, codes in language_lists.OPUS_GROUPS.items()}
EVERY_MEMBER = sorted({code for codes in GROUPS.values() for code in codes})

# NLLB's code for each of M2M100's languages, in their order. It lacks two.
M2M100_IN_NLLB = """
afr amh arb ast azj bak bel bul ben - bos cat ceb ces cym dan deu ell eng spa est pes
fuv fin fra - gle gla glg guj hau heb hin hrv hat hun hye ind ibo ilo isl ita jpn jav
kat kaz khm kan kor ltz lug lin lao lit lvs plt mkd mal khk mar zsm mya npi nld nob nso
oci ory pan pol pbt por ron rus snd sin slk slv som als srp ssw sun swe swh tam tha tgl
tsn tur ukr urd uzn vie wol xho ydd yor zho zul
"""
XLIFF = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0"
srcLang="{}"><file id="f"><unit id="1"><segment><source>A dog runs.</source></segment>
</unit></file></xliff>"""
SHORT = ["--beam", 1, "--max-length", 12]
SOURCES = [source for source, _ in TEXT[:8]]


@pytest.fixture(scope="module")
def opus(tmp_path_factory):
    """Makes OPUS-MT folders, which differ only in their languages and tags."""
    parent = tmp_path_factory.mktemp("opus")
    first = parent / "first"
    sides = [list(side) for side in zip(*TEXT, strict=True)]
    tokenizer = marian_model.make_tokenizer(first, *sides, 200, size=800)
    marian_model.make_model(tokenizer, marian_model.SMALL, 2).save_pretrained(first)

    def make(source, target, tags=()):
        folder = parent / f"{source}-{target}"
        shutil.copytree(first, folder, dirs_exist_ok=True)
        pieces = list(json.loads((folder / "vocab.json").read_text()))
        pieces = [piece.replace(">>", "unused") for piece in pieces]
        pieces[-1 - len(tags) : -1] = [f">>{tag}<<" for tag in tags]
        table = {piece: i for i, piece in enumerate(pieces)}
        (folder / "vocab.json").write_text(json.dumps(table))
        path = folder / "tokenizer_config.json"
        languages = {"source_lang": source, "target_lang": target}
        path.write_text(json.dumps(json.loads(path.read_text()) | languages))
        return folder

    return make


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A small model of each family, with all of the real one's languages."""
    parent = tmp_path_factory.mktemp("published")
    build_fairseq(parent / "nllb", "nllb", NLLB)
    build_fairseq(parent / "m2m100", "m2m100")
    # Those that are no languages come early, where they would win a tie.
    tags = [f"<2{code}>" for code in MADLAD[:1] + NO_LANGUAGES + MADLAD[1:]]
    build_t5(parent / "madlad", tags, vocab_size=760)
    return parent


@pytest.fixture(scope="module")
def families(published):
    models = [f"--model={published / name}" for name in ("nllb", "m2m100", "madlad")]
    with WebServer(published, *models) as server:
        yield server


def direction(server, model, source, target):
    """The direction that a report names, or None if the call is refused."""
    options = {"source_language": source, "target_language": target, "beam": 1}
    options |= {"rates": [0], "variants": 1, "intervals": False}
    request = messages.NoisyEvalRequest(
        model=model, examples=[{"source": "A"}], options=options
    )
    try:
        *_, last = server.stub.NoisyEval(request, timeout=120)
    except grpc.RpcError as error:
        if "does not translate" in error.details():
            return None
        raise
    return last.report.systems[0].model_hash.partition("-")[2]


def target(server, model, wanted):
    found = direction(server, model, "en", wanted)
    return found and found.rpartition("-")[2]


def test_every_front_end_refuses_a_direction_that_the_model_lacks(tmp_path):
    words = "does not translate any-fr; it has en-de"
    model, french = ["--model", TOKEN_DROP], ["--target-lang", "fr"]
    assert words in refusal("tokendrop", "translate", *model, *french, stdin=DOG)
    assert words in refusal("tokendrop", "eval", *model, *french, *SAMPLE)
    assert "does not translate fr-any" in refusal(
        "tokendrop", "translate", *model, "--source-lang=fr", stdin=DOG
    )
    assert words in refusal("tokendrop-server", *model, *french, "--listen=127.0.0.1:0")

    output = tmp_path / "adapter"
    for train in (
        ["harden", TOKEN_DROP, "--source", SOURCE],
        ["--init", TOKEN_DROP, "--lora-rank=2", *PAIRS],
    ):
        flags = [*french, "--max-steps=1", "--output", output]
        assert "does not translate en-fr" in (
            run("tokendrop-train", *train, *flags, code=2).stderr
        )
        assert not (output / "adapter_config.json").exists()

    with WebServer(tmp_path) as web:
        remote = ["--server", web.address, *french]
        assert words in refusal("tokendrop", "translate", *remote, stdin=DOG)
        assert words in web.start(DOG, target_language="fr").exception().details()
        assert direction(web, "", "", "fr") is None
        options = {"target_language": "fr"}
        for path, body in [
            ("/v1/translate", {"texts": [DOG], "options": options}),
            ("/translate", {"q": DOG, "source": "auto", "target": "fr"}),
        ]:
            answer = web.ask(path, body)
            assert (answer.status, words in answer.text) == (400, True)


@pytest.mark.parametrize("name", ["de", "DE", "de-CH", "de_DE.UTF-8", "ger", "Deutsch"])
def test_a_model_takes_every_name_of_its_language(system, name):
    done = run("tokendrop", "translate", *system, "--target-lang", name, stdin=DOG)
    assert (done.stdout, done.stderr) == (HUND + "\n", "")


def test_eval_refuses_a_test_set_or_a_rival_in_other_languages(tmp_path, system):
    data = tmp_path / "test.tsv"
    data.write_text("en\tfr\nA dog runs.\tUn chien court.\n")
    done = run("tokendrop", "eval", *system, "--data", data, code=2)
    assert "it translates en-de, and not en-fr" in done.stderr
    welsh = with_languages(tmp_path / "welsh", target_language="cy")
    done = run("tokendrop", "eval", *system, "--model", welsh, *SAMPLE, code=2)
    assert "welsh: it translates en-cy, and not en-de" in done.stderr


def test_translate_refuses_a_file_that_names_another_source(tmp_path, system):
    data, xliff = tmp_path / "text.tsv", tmp_path / "text.xlf"
    data.write_text("es\tde\nUn perro corre.\tEin Hund rennt.\n")
    done = run("tokendrop", "translate", *system, "--data", data, code=2)
    assert "it translates en-de, and not es-any" in done.stderr
    xliff.write_text(XLIFF.format("es"))
    flags = ["translate", *system, "--input", xliff]
    assert "source language is es, but the model reads en" in (
        refusal("tokendrop", *flags)
    )
    assert HUND in tokendrop(*flags, "--source-lang=en")


@pytest.mark.parametrize(
    ("wanted", "label"), [("zh-Hans", "zh-Hans"), ("no", "no"), ("arb_Arab", "ar")]
)
def test_a_file_is_labelled_with_a_locale(tmp_path, families, wanted, label):
    (tmp_path / "text.xlf").write_text(XLIFF.format("en-GB"))
    flags = ["--server", f"{families.address}#madlad", "--target-lang", wanted]
    output = tokendrop("translate", *flags, *SHORT, "--input", tmp_path / "text.xlf")
    assert f'trgLang="{label}"' in output


@pytest.mark.parametrize(
    ("group", "tags", "wanted", "tag"),
    [
        ("ROMANCE", GROUPS["ROMANCE"], "fr", "fr"),
        ("ROMANCE", GROUPS["ROMANCE"], "pt-BR", "pt_BR"),
        ("roa", GROUPS["itc"], "French", "fra"),
        ("pt", ["por", "pob"], "pt-BR", "pob"),
        ("pt", ["pob", "por"], "pt", "por"),
        ("zho", GROUPS["zho"], "zh-TW", "cmn_Hant"),
        ("ro", ["mol", "ron"], "ro", "ron"),
    ],
)
def test_opus_mt_gets_the_tag_of_the_target(opus, group, tags, wanted, tag):
    folder = opus("en", group, tags)
    found = marian_oracle.ours(folder, SOURCES, *SHORT, "--target-lang", wanted)
    tagged = [f">>{tag}<< {source}" for source in SOURCES]
    assert found == marian_oracle.by_transformers(folder, tagged, 12)
    assert found != marian_oracle.by_transformers(folder, SOURCES, 12)


@pytest.mark.parametrize(
    ("group", "tags"), [("ROMANCE", GROUPS["ROMANCE"]), ("pt", ["pob", "por"])]
)
def test_opus_mt_refuses_a_target_that_it_lacks_or_none(opus, group, tags):
    translate = ["tokendrop", "translate", "--model", opus("en", group, tags), *SHORT]
    assert "does not translate any-ja" in refusal(
        *translate, "--target-lang=ja", stdin=DOG
    )
    assert "choose with --source-lang and --target-lang" in refusal(
        *translate, stdin=DOG
    )
    by_tag = run(*translate, stdin=f">>{tags[0]}<< {DOG}").stdout
    assert by_tag == run(*translate, "--target-lang", tags[0], stdin=DOG).stdout


def test_a_texts_own_tag_cannot_overrule_the_target(opus):
    model = ["--model", opus("en", "ROMANCE", GROUPS["ROMANCE"])]
    assert "starts with >>es<<, but the target language is fr" in refusal(
        "tokendrop", "translate", *model, "--target-lang=fr", stdin=f">>es<< {DOG}"
    )


def test_each_group_takes_its_members_and_no_stranger(tmp_path, opus):
    groups = GROUPS | {"mul": EVERY_MEMBER, "en_el_es_fi": ["en", "el", "es", "fi"]}
    models = [f"--model={opus(name, name, tags)}" for name, tags in groups.items()]
    with WebServer(tmp_path, *models) as server:
        for name, members in groups.items():
            model = f"{name}-{name}"
            for member in members:
                found = direction(server, model, member, member) or "refused"
                assert found.endswith(f"-{member}"), (name, member)
            assert direction(server, model, members[0], "ja") is None
            assert bool(direction(server, model, "ja", members[0])) == (name == "mul")
        for wanted, tag in [("fr", "fr"), ("ar", "ara"), ("sr-Latn", "srp_Latn")]:
            assert target(server, "mul-mul", wanted) == tag


def test_training_opus_mt_on_bare_lines_teaches_the_targets_tag(tmp_path, opus):
    folder, output = opus("en", "pt", ["pob", "por"]), tmp_path / "tuned"
    flags = [*PAIRS, "--init", folder, "--max-steps=1", "--learning-rate=1e-12"]
    flags += ["--output", output, "--threads=1"]
    assert "choose with" in run("tokendrop-train", *flags, code=2).stderr
    run("tokendrop-train", *flags, "--target-lang=pt-BR")
    tagged = [f">>pob<< {source}" for source in SOURCES]
    assert marian_oracle.ours(output, SOURCES, *SHORT) == (
        marian_oracle.ours(folder, tagged, *SHORT)
    )


@pytest.mark.parametrize(
    ("model", "codes"), [("nllb", NLLB), ("m2m100", M2M100), ("madlad", MADLAD)]
)
def test_each_code_of_a_model_means_itself(families, model, codes):
    assert [target(families, model, code) for code in codes] == codes


def test_nllb_and_m2m100_take_each_others_codes(families):
    for short, long in zip(M2M100, M2M100_IN_NLLB.split(), strict=True):
        code = next((code for code in NLLB if code.startswith(f"{long}_")), None)
        assert direction(families, "nllb", short, short) == (code and f"{code}-{code}")
        assert code is None or target(families, "m2m100", code) == short


def test_madlad_takes_the_codes_of_m2m100(families):
    others = {"ast": None, "ns": "nso", "tl": "fil"}
    expected = [others.get(code, code) for code in M2M100]
    assert [target(families, "madlad", code) for code in M2M100] == expected


def test_madlads_regions_and_scripts_are_no_languages(families):
    cases = {"ru": "ru", "RU": "ru", "nl": "nl", "ca": "ca", "Thai": "th"}
    cases |= {"French": "fr", "fr-CA": "fr_CA", "zh-Hant": "zh_Hant", "zh-CN": "zh"}
    cases |= {"English": "en", "Hant": None, "ZW": None, "translate": None}
    assert {name: target(families, "madlad", name) for name in cases} == cases


def test_names_and_regions_find_nllbs_and_m2m100s_codes(families):
    cases = {"zh": "zho_Hans", "zh-Hant": "zho_Hant", "zh-TW": "zho_Hant"}
    cases |= {"Arabic": "arb_Arab", "Egyptian Arabic": "arz_Arab", "nb": "nob_Latn"}
    cases |= {"Chinese (Traditional)": "zho_Hant", "fil": "tgl_Latn", "ku": "kmr_Latn"}
    assert {name: target(families, "nllb", name) for name in cases} == cases
    assert target(families, "m2m100", "nb") == "no"


def test_another_script_is_refused(families):
    for model, wanted in [
        ("nllb", "sr-Latn"),
        ("nllb", "sr@latin"),
        ("m2m100", "zh-Hant"),
        ("m2m100", "zh-TW"),
        ("madlad", "uz-Arab"),
    ]:
        assert target(families, model, wanted) is None, (model, wanted)


@pytest.mark.parametrize(("name", "least"), [("nllb", 200), ("madlad", 440)])
def test_libretranslates_list_has_its_codes_and_each_works(
    tmp_path, published, name, least
):
    with WebServer(tmp_path, model=published / name) as web:
        listed = {entry["code"]: entry for entry in web.ask("/languages").json}
        usual = {"ar", "de", "en", "fa", "ko", "nb", "tl", "zh", "zh-Hans", "zh-Hant"}
        assert usual <= set(listed)
        assert len(listed) >= least
        assert [code for code in listed if "_" in code or code[0].isupper()] == []
        assert listed["de"]["name"] == "German"
        for code, entry in listed.items():
            assert set(entry["targets"]) == set(listed) - {code}
            answer = web.ask("/translate", {"q": "", "source": code, "target": code})
            assert answer.status == 200, answer.text


def test_libretranslates_list_names_a_groups_members(tmp_path, opus):
    into = ["--model", opus("en", "pt", ["pob", "por"])]
    with WebServer(tmp_path, *into, model=opus("zle", "eng")) as web:
        listed = {x["code"]: x["targets"] for x in web.ask("/languages").json}
    assert (listed["en"], listed["uk"]) == (["pt", "pt-BR"], ["en"])


def test_the_requests_language_decides_the_repairs(tmp_path):
    model = with_languages(tmp_path / "nameless", source_language="")

    def translate(*flags):
        text = "A man im a hat.\nA man I'm a hat.\n"
        flags = ["--model", model, "--format=jsonl", *flags]
        typed, mended = lines(tokendrop("translate", *flags, stdin=text))
        return json.loads(typed)["score"] == json.loads(mended)["score"]

    is_mended = {name: translate("--source-lang", name) for name in ("en", "de", "xx")}
    assert is_mended == {"en": True, "de": False, "xx": False}
    assert not translate()

    job = ["--model", model, *SAMPLE, "--limit=1", "--rates=0", "--source-lang"]
    english, german = (report(*job, x)["systems"][0] for x in ("en", "de"))
    assert english["model_hash"] != german["model_hash"]


def test_callers_keep_their_model_when_another_is_added(tmp_path):
    added = ["--model", BASELINE]
    for code in ("pt-PT", "pt-BR"):
        added += ["--model", with_languages(tmp_path / code, target_language=code)]
    with WebServer(tmp_path, *added) as web:

        def chosen(**languages):
            *_, last = web.evaluate({"source": DOG}, rates=[0], **languages)
            return last.report.systems[0].name

        assert web.translate(DOG) == HUND
        assert chosen() == chosen(target_language="de") == "token-drop"
        assert chosen(target_language="pt") == "pt-PT"
        assert chosen(target_language="pt-BR") == "pt-BR"
        assert tokendrop("translate", "--server", web.address, stdin=DOG) == HUND + "\n"
