"""What a model makes of numbers is left as it is, or searched for again."""

import json
import random
import re

from testing.support.programs import lines, tokendrop


def translate(system, texts, *flags):
    flags = ["translate", *system, "--format=jsonl", *flags]
    return list(map(json.loads, lines(tokendrop(*flags, stdin="\n".join(texts)))))


def test_digits_that_the_model_made_of_words_stay(t5_small):
    cases = {
        "Take 1 tablet every forty-eight hours.": "alle 48 Stunden",
        "Take 1 capsule every twenty-four hours.": "24 Stunden",
        "The 2 of us are twenty-three.": "sind 23",
        "At 11 pm you will get %d messages.": "%d Nachrichten",
    }
    system = ["--model", t5_small, "--target-lang=de", "--threads=1"]
    for result, words in zip(translate(system, cases), cases.values(), strict=True):
        assert words in result["text"]
        assert result["warnings"] == []


def test_a_weak_models_numbers_are_right_or_marked(system):
    rng = random.Random(1)
    numbers = [str(rng.randrange(101, 10 ** rng.randint(3, 5))) for _ in range(60)]
    texts = [f"A car from {number} is parked." for number in numbers]
    right = 0
    for number, result in zip(numbers, translate(system, texts), strict=True):
        is_right = set(re.findall(r"\d+", result["text"])) == {number}
        assert is_right or "numbers" in [x["kind"] for x in result["warnings"]], result
        right += is_right
    assert right >= 50
