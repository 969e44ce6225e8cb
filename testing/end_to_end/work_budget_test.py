"""A request's estimate covers what it holds, and its work grows with its size."""

import json
import random
import shutil

import pytest
from grpc import RpcError

from bench.linear import MOST_RATIO, PLAIN_COPIES, callgrind, instructions
from bench.stubs import messages, services
from testing.support.calls import CalledServer, channel
from testing.support.documents import xliff
from testing.support.programs import SOURCE
from testing.support.shapes import CUE, FRAMES, Shape, probe, unit_of_xliff

NOISE = 64_000  # In a peak, from the worker's batch, which no request is charged for.
HTML, XML = {"markup": "html"}, {"markup": "xml"}
CHOICE = "{n, select, " + "".join(f"k{i} {{a}} " for i in range(8)) + "other {a}} "
LOOK = "<w:rPr>" + "<w:b/>" * 500 + "</w:rPr>"
PROSE = Shape(SOURCE.read_text()[:2000].replace("\n", " "))

TEXTS = [
    PROSE,
    *map(
        Shape, ["1 ", "a", "a ", "a\n", "A. ", "a\t", "狗", "\u0301", "ﷺ", "🐕 ", "a²"]
    ),
    *map(Shape, ["a.com+", "a.com ", "%s", "{a} b ", "*a* ", "a   ", "i am a b c "]),
    Shape("1 ", "a …"),
    Shape("a№‖"),
    Shape("a№\n", options={"beam": 32, "n_best": 32}),
    Shape("a b ", options={"keep": ["a"]}),
    Shape("a ", options={"glossary": [{"source": "a", "target": "Hund"}]}),
    Shape("a b ", CHOICE + "…"),
    Shape("a. ", options={"source_language": "auto"}),
    Shape("{n, plural, other {a}}\n"),
    Shape("a№{b}", "{n, select, …other {c}}"),
    Shape("1 ", "<script>…</script>a", options=HTML),
    *(Shape(unit, options=HTML) for unit in ["<p>a", "<b>", "<i title=a>", "&lt"]),
    Shape(" alt=a", "<img…>", options=HTML),
    Shape("<a>b</a>", options=XML),
    *(Shape(unit, options={"markup": "markdown"}) for unit in ["*a*", "- a\n", "`a`"]),
    Shape("a|", "…\n" + "-|" * 100, options={"markup": "markdown"}),
]

DOCUMENTS = [
    *(Shape("a b ", frame, name) for name, frame in FRAMES.items()),
    *(Shape("%s", frame, name) for name, frame in FRAMES.items()),
    Shape("a\n", format="text"),
    Shape("a\n", format="text", is_packed=True),
    *(Shape(unit, "a …", "text") for unit in ["🐕 ", "a²", "a   "]),
    Shape("ab", format="text", options={"keep": ["a"]}),
    Shape("a b ", '{"a": "' + CHOICE + '…"}', "json"),
    Shape("1 ", "<script>…</script>a", "html"),
    *(Shape(unit, "a…", "html") for unit in ["<p>a", "<b>", "<i title=a>"]),
    *(Shape(unit, "a…", "markdown") for unit in ["*a*", "\n- a", "\n# a", "[a](b)"]),
    Shape("a|a\n", "a|a\n-|-\n…", "markdown"),
    Shape(f"1\n{CUE}a.\n\n", format="srt"),
    Shape('msgid "a№"\nmsgstr ""\n', format="po"),
    Shape('msgid "a№"\nmsgstr "b"\n', format="po", is_update=True),
    Shape('msgid "a№"\nmsgid_plural "b"\nmsgstr[0] ""\n', format="po"),
    Shape(" a", '#:…\nmsgid "a"\nmsgstr ""\n', "po", is_update=True),
    Shape('"a",', '{"a": […"a"]}', "json"),
    Shape("1,", '{"a": […"a"]}', "json", is_update=True),
    Shape('"№":"a",', '{…"a":"a"}', "json", is_update=True),
    Shape('"a",', '{"' + "k" * 2000 + '": […"a"]}', "json"),
    Shape('<string name="№">a</string>', "<resources>…</resources>", "android"),
    Shape(unit_of_xliff("a"), xliff("…"), "xliff", is_update=True),
    Shape("<x/>", FRAMES["xliff"], "xliff"),
    Shape("<w:p><w:r><w:t>a</w:t></w:r></w:p>", format="docx"),
    Shape("<w:tab/>", "<w:p><w:r><w:t>a</w:t>…<w:t>a</w:t></w:r></w:p>", "docx"),
    Shape("a</w:t><w:tab/><w:t>", f"<w:p><w:r>{LOOK}<w:t>…</w:t></w:r></w:p>", "docx"),
]

BITS = [*"aA1 \n\t.,!?'\"<>&%{}[]()*_`#|\\/:;@$=-~é狗🐕", "the ", "<b>", "</b>", "%s"]
BITS += ["{a}", "&amp;", "a.com", "://", "\n\n", "<p>", "Dr. ", "\\n"]


def random_shapes(seed, count):
    rng = random.Random(seed)
    markups = ["none", "none", "html", "markdown", "printf", "icu"]
    for _ in range(count):
        unit = "".join(rng.choices(BITS, k=rng.randint(1, 4)))
        yield Shape(unit, "a …", options={"markup": rng.choice(markups)})
        name = rng.choice(list(FRAMES))
        yield Shape(unit, FRAMES[name], name)


def growth(folder, shapes):
    """What more bytes add to the estimate and the peak of each shape that is taken."""
    requests = []
    for shape in shapes:
        # The first only loads tables. One sentence is read whole up to 16 KB.
        is_one_sentence = shape.unit.replace(" ", "").isalnum() and not shape.options
        scale = 10 if is_one_sentence and not shape.format else 1
        requests += [
            shape.request(size) for size in (500, 2000 * scale, 10_000 * scale)
        ]
    found = probe(folder, requests)
    return {
        str(shape): (
            large["estimate"] - small["estimate"],
            large["peak"] - small["peak"],
        )
        for shape, small, large in zip(shapes, found[1::3], found[2::3], strict=True)
        if not large["error"]
    }


@pytest.mark.parametrize(
    ("shapes", "least_taken"),
    [(TEXTS, len(TEXTS)), (DOCUMENTS, len(DOCUMENTS)), ([*random_shapes(1, 30)], 40)],
    ids=["texts", "documents", "random"],
)
def test_the_estimate_grows_at_least_as_fast_as_the_peak(tmp_path, shapes, least_taken):
    found = growth(tmp_path, shapes)
    assert len(found) >= least_taken
    short_by = {name: peak - estimate for name, (estimate, peak) in found.items()}
    assert {name: gap for name, gap in short_by.items() if gap > NOISE} == {}


def test_ordinary_prose_is_not_charged_for_much_more_than_it_holds(tmp_path):
    russian = Shape("Собака бежит по пляжу, а дети играют в мяч. ")
    page = Shape(f"<p>{PROSE.unit[:300]}</p>\n", format="html")
    for estimate, peak in growth(tmp_path, [PROSE, russian, page]).values():
        assert peak - NOISE <= estimate < 6 * peak


@pytest.mark.parametrize("source", ["a\n" * 1000, "a\t" * 1000, CHOICE + "a " * 1000])
def test_an_evaluation_is_charged_for_its_sentences(tmp_path, source):
    request = messages.NoisyEvalRequest(
        examples=[{"source": source}], options={"variants": 3}
    )
    found = probe(tmp_path, [("NoisyEval", request)] * 2)[1]
    assert (found["error"], found["peak"] <= found["estimate"]) == ("", True)


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        (Shape("1 "), 10 << 20),
        (Shape("1 ", "a …"), 10 << 20),
        (Shape("1 ", "<script>…</script>a", options=HTML), 8 << 20),
        (Shape("1 ", "<script>…</script>a", "html"), 8 << 20),
    ],
    ids=["numbers", "sentence", "script", "page"],
)
def test_a_large_request_stays_within_the_budget_or_is_refused(tmp_path, shape, size):
    rpc, request = shape.request(size)
    with CalledServer(tmp_path, "--max-work-mib", 200) as server:
        before = server.peak_megabytes()
        with channel(server.address, ("grpc.max_receive_message_length", -1)) as own:
            call = getattr(services.TranslationServiceStub(own), rpc).future(request)
            assert not call.exception() or "--max-work-mib is 200" in call.details()
        assert server.peak_megabytes() - before < 200


def test_a_request_that_only_looks_small_is_refused_while_it_is_parsed(tmp_path):
    text = CHOICE + "a   " * 1000
    catalogue = json.dumps({str(key): text for key in range(20)}).encode()
    with CalledServer(tmp_path, "--max-work-mib", 10) as server:
        steps = server.steps()
        for send in (
            lambda: server.start(*[text] * 50).result(),
            lambda: server.start_document(catalogue, format="json").result(),
            lambda: list(server.evaluate({"source": text * 5}, variants=1)),
        ):
            with pytest.raises(RpcError, match="is 10; send it in parts"):
                send()
        assert server.steps() == steps


@pytest.mark.skipif(not shutil.which("valgrind"), reason="it counts the instructions")
def test_ten_times_the_text_takes_about_ten_times_the_instructions(tmp_path):
    shapes = [
        Shape("a.com+", "a …"),
        Shape('<x id="№"/>', FRAMES["xliff"], "xliff"),
        Shape("<i>a</i>", FRAMES["srt"], "srt"),
        Shape("#: a:№\n", '…msgid "a"\nmsgstr ""\n', "po", is_update=True),
    ]
    dumps = tmp_path / "dumps"
    requests = [shape.request(size) for shape in shapes for size in (20, 2000, 20_000)]
    found = probe(tmp_path, requests, callgrind(dumps), PLAIN_COPIES)
    assert [each["error"] for each in found] == [""] * len(requests)
    counts = instructions(dumps)
    for shape, small, large in zip(shapes, counts[1::3], counts[2::3], strict=True):
        assert small < large < MOST_RATIO * small, shape
