"""A bad translator, for --command. It drops, repeats and moves words at random,
and writes signs that mean something in a format. A line always fares the same."""

import random
import sys

SIGNS = ["*", "**", "_", "`", "[", "]", "(", "!", "<b>", "<", "&", "&amp;", "|", "\\"]
SIGNS += ['"', "'", "~~", "#", "-", "1.", ">", "-->", "===", "]]>", "門", "ä"]


def scrambled(line: str) -> str:
    chance = random.Random(line)
    words = []
    for word in line.split():
        words += [word] * chance.choices([0, 1, 2], [2, 16, 1])[0]
        if chance.random() < 0.2:
            words.append(chance.choice(SIGNS))
    if chance.random() < 0.5:
        chance.shuffle(words)
    return "".join(word + chance.choice(["", *" " * 9]) for word in words)


if __name__ == "__main__":
    for line in sys.stdin:
        print(scrambled(line))
