"""What a person does on the table's page."""

import re

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
PRESS_MS = 90


def settle(page, tab="taran"):
    expect(page.locator(f"#{tab}")).to_have_attribute("aria-busy", "false")


def pick_three(page, how="click"):
    for slot in range(3):
        if page.locator("#taran .picked").count() < 3:  # in the last trick, one card picks all
            getattr(page.locator("#taran button.card").nth(slot), how)()


def play_trick(page, how="click"):
    pick_three(page, how)
    expect(page.locator("#taran-status")).to_contain_text(re.compile(r"Your play: (sum|strike)"))
    getattr(page.locator("#play"), how)()
    settle(page)


def tally(page):
    return int(re.search(r"Round (\d+)", page.locator("#war .tally").inner_text())[1])


def delay(page, milliseconds):
    """Every answer from the server comes this much later."""
    page.evaluate(
        """(wait) => {
            const fetchNow = window.fetch;
            const later = (answer) => new Promise((resolve) => setTimeout(resolve, wait, answer));
            window.fetch = (...request) => fetchNow(...request).then(later);
        }""",
        milliseconds,
    )


def deal(page, game, players=None, partners=False, seats=(), finish="majority"):
    page.click("#new-game")
    page.select_option("[name=game]", game)
    page.select_option("[name=finish]", finish)
    if players:
        page.select_option("[name=players]", str(players))
    if partners:
        page.check("[name=partners]")
    expect(page.locator("#seats select")).to_have_count(players or 2)
    for seat, agent in enumerate(seats):
        page.locator("#seats select").nth(seat).select_option(agent)
    page.click("#deal", delay=PRESS_MS)
    expect(page.locator("#setup")).to_be_hidden(timeout=180_000)  # its kernels may have to be compiled
    settle(page)
