import re

from helpers import ROOT

STYLE = (ROOT / "table/static/table.css").read_text()


def luminance(colour):
    channels = [value / 255 for value in bytes.fromhex(colour)]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_every_suit_can_be_read_on_the_darkest_card():
    inks = re.findall(r"\.suit-\d \{ color: #(\w{6})", STYLE)
    gold = re.search(r"--gold: #(\w{6})", STYLE)[1]
    assert len(inks) == 7
    assert min((luminance(gold) + 0.05) / (luminance(ink) + 0.05) for ink in inks) >= 4.5
