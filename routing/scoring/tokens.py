"""Estimate what a text costs in tokens, without a tokenizer.

Costs are in 64ths of a token, fitted to o200k_base so as to err high: too low an estimate sends a call to a
model whose window is too small.
"""

from zlib import adler32

# Ordinary text practically never has fewer o200k_base tokens than its estimate divided by this. Long runs of
# one character can: the tokenizer packs up to 128 of them into a token.
MOST_OVERSHOOT = 2.0

_TOKEN = 64
_LONGEST_READ_WHOLE = 3072
_CAPITALS, _LATIN_1 = bytes(range(0x41, 0x5B)), bytes(range(0x80, 0x100))

# fmt: off
# What a character costs depends on the one before it, which tells words from hashes and English from Finnish.
# Rows are the class before; columns, in the same order, the class after. "?" is anything beyond Latin-1.
_COST_AFTER = {
    b"eo":                    (15, 12,  5,  1, 11,  1, 48, 65, 33, 78, 46, 51, 55, 31, 32),
    b"aiu":                   ( 1, 26, 38,  1,  2, 37, 80, 65, 73, 71, 73, 66, 72, 41, 94),
    b"hwy":                   ( 1, 14, 27, 34, 45, 99, 72, 68, 18, 58, 58, 57, 66, 33,  1),
    b"cdfnrst":               ( 1,  4,  8, 23,  4, 50, 53, 62, 38, 75, 36, 32, 34, 15,  1),
    b"bglmp":                 ( 8, 32, 17, 31, 25, 82, 77, 78, 44, 59, 49, 67, 63, 59, 14),
    b"jkqvxz":                ( 6, 25, 28, 81, 92, 37, 90, 77, 45, 69, 60, 61, 64, 46, 22),
    _CAPITALS:                ( 1, 14,  1, 29, 28, 39, 32, 57,  1, 60, 34, 13, 99, 40, 31),
    b"0123456789":            (63, 66, 71, 60, 65, 79, 61, 23, 59, 57, 68, 90, 83, 64, 69),
    b" ":                     ( 7,  2,  1,  1,  1, 26,  1, 71,  1,  1, 19, 33, 19, 21,  1),
    b"\t\n\r":                (71, 65, 60, 52, 66, 65, 71, 67, 81, 16, 51, 96, 65, 63, 72),
    b"#*-./=_":               (15, 20, 24, 13,  3, 18,  4, 59, 41, 18,  1,  9, 38, 24, 49),
    b"\"',:;":                (47, 51, 59, 28, 60, 60, 42, 50, 37, 26, 29, 14,  1, 58, 99),
    b"!$%&()+<>@[\\]^`{|}~":  (37, 36, 52, 48, 57, 45, 84, 99, 49,  1, 46,  1, 20, 57, 55),
    _LATIN_1:                 ( 1, 24,  6, 24, 34, 42, 58, 64, 52, 53, 58, 61, 61, 48, 99),
    b"?":                     (17, 17, 31,  6, 19, 31, 41, 67, 45, 62, 61, 69, 60, 53,  8),
}
# What a UTF-16 unit adds for its script, by high byte. Each entry holds until the next.
_COST_FROM_BLOCK = {
    0x00: 0, 0x01: 55, 0x02: 121, 0x03: 13, 0x04: 9, 0x05: 14, 0x06: 10, 0x07: 184, 0x09: 13, 0x0A: 15,
    0x0B: 18, 0x0E: 20, 0x0F: 97, 0x10: 10, 0x11: 184, 0x12: 129, 0x14: 184, 0x17: 33, 0x18: 184, 0x1E: 0,
    0x1F: 184, 0x20: 26, 0x21: 111, 0x25: 19, 0x26: 140, 0x28: 184, 0x30: 43, 0x31: 184, 0x4E: 51, 0xA0: 184,
    0xAC: 30, 0xD8: 51, 0xE0: 184, 0xFE: 31,
}
# fmt: on
# Gurmukhi, Odia, Sinhala, Lao and Burmese each share a block with a cheaper script.
_SURCHARGE_FROM = {0x0A00: 12, 0x0B00: 47, 0x0D80: 11, 0x0E80: 100, 0x1000: 17}

# Control characters make a sixteenth class, at one token each.
_CLASSES = bytes(next((i for i, chars in enumerate(_COST_AFTER) if byte in chars), 15) for byte in range(256))
_PAIR_COSTS = b"".join(bytes([*row, _TOKEN]) for row in _COST_AFTER.values()) + bytes([_TOKEN] * 16)
_BLOCK_COSTS = bytes(_COST_FROM_BLOCK[max(b for b in _COST_FROM_BLOCK if b <= block)] for block in range(256))
# Strides differ and avoid multiples of 2, 3 and 5, so few fall in step with a periodic text.
_STRIDE_OFFSETS = [n for n in range(60) if n % 2 and n % 3 and n % 5]


def text_tokens(text: str) -> int:
    """Return slightly more than the text's likely o200k_base count, in bounded time."""
    if not text:
        return 0
    if len(text) <= _LONGEST_READ_WHOLE:
        sample, classes = text, _classes("\n" + text)
        pairs = (classes >> 4 | classes).to_bytes(len(text) + 1)[1:]
    else:
        base = max(1, len(text) // 4000) * 30  # reads about 2,000 characters, however long the text
        combs = [((base + offset) * offset // 60, base + offset) for offset in _STRIDE_OFFSETS]
        before = "".join([text[start:-1:stride] for start, stride in combs])
        sample = "".join([text[start + 1 :: stride] for start, stride in combs])
        pairs = (_classes(before) << 4 | _classes(sample)).to_bytes(len(sample))
    cost = _sum(pairs.translate(_PAIR_COSTS)) + (0 if sample.isascii() else _script_cost(sample))
    return -(-cost * len(text) // (len(sample) * _TOKEN))


def _classes(text: str) -> int:
    """One class a byte, as a single integer, so that one shift pairs every character with its neighbour."""
    return int.from_bytes(text.replace("?", "!").encode("latin-1", "replace").translate(_CLASSES))


def _script_cost(text: str) -> int:
    blocks = text.encode("utf-16-be", "surrogatepass")[::2]
    cost = _sum(blocks.translate(_BLOCK_COSTS))
    for first, surcharge in _SURCHARGE_FROM.items():
        if first >> 8 in blocks:
            utf8 = text.encode(errors="replace")  # where each 64 code points share their first two bytes
            cost += surcharge * sum(utf8.count(chr(point).encode()[:2]) for point in (first, first + 64))
    return cost


def _sum(costs: bytes) -> int:
    # Adler-32's low half is the sum of up to 256 bytes, several times faster than sum().
    return sum([adler32(costs[i : i + 256], 0) & 0xFFFF for i in range(0, len(costs), 256)])
