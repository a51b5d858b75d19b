// Starts the page: its tabs, and the dialogs.

import { byId, onPress } from "./drawing.js";
import { Refusal, notify, request } from "./server.js";
import * as taran from "./taran.js";
import * as war from "./war.js";

const GAMES = { taran, war };
const TABS = ["taran", "war", "records"];
const form = byId("setup").querySelector("form");
let table;
let outdated;

const tab = () => TABS.find((name) => location.hash === `#${name}`) ?? table.first;

async function showTab() {
  for (const name of TABS) byId(name).hidden = name !== tab();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab()}` ? "page" : null;
  for (const game of Object.values(GAMES)) game.auto.stop();
  byId("new-game").hidden = !GAMES[tab()];
  const seat = GAMES[tab()]?.seat;
  if (seat && (!seat.view || outdated.delete(seat.family))) {
    // Another tab may have dealt meanwhile, and its game must not be dealt over.
    await seat.attempt(async () => seat.show((await request("table")).games[seat.family]));
    if (!seat.view || seat.view.outdated) await seat.start();
  }
}

function fillSetup() {
  const { rules, players } = taran.seat.view?.next ?? table.usual;
  const options = (names) => names.map((name) => new Option(name, name));
  const fields = form.elements;
  fields.first.replaceChildren(new Option("Me", ""), ...options(table.agents));
  fields.second.replaceChildren(...options(table.agents));
  fields.second.value = table.agents.includes(players[1]) ? players[1] : table.usual.players[1];
  for (const [key, value] of Object.entries(rules)) {
    const worded = Object.entries(table.choices[key] ?? {}).map(([choice, words]) => new Option(words, choice));
    if (worded.length) fields[key].replaceChildren(...worded);
    fields[key].value = value;
  }
  byId("setup-error").textContent = "";
}

async function deal(event) {
  event.preventDefault();
  const { first, second, ...rules } = Object.fromEntries(new FormData(form));
  for (const key of Object.keys(rules)) if (!table.choices[key]) rules[key] = Number(rules[key]);
  if (taran.seat.busy) return;
  byId("setup-error").textContent = "Dealing…";
  if (await taran.seat.start({ rules, players: [first || null, second] })) byId("setup").close();
  else byId("setup-error").textContent = byId("notice").textContent;
  notify("");
}

function newGame() {
  GAMES[tab()].auto.stop();
  if (tab() === "taran") {
    fillSetup();
    byId("setup").showModal();
  } else if (!war.seat.view?.frame.round || war.seat.view.frame.end || confirm("Give up this game of War, and deal again?")) {
    war.seat.start();
  }
}

function showRules() {
  byId("taran-rules").hidden = tab() === "war";
  byId("war-rules").hidden = tab() === "taran";
  byId("rules").showModal();
  byId("rules").querySelector("section:not([hidden]) h2").focus();
}

try {
  table = await request("table");
  for (const [family, game] of Object.entries(GAMES)) game.seat.show(table.games[family]);
  outdated = new Set(Object.keys(GAMES).filter((family) => table.games[family]?.outdated));
  notify(table.notices.join(" "));
  window.addEventListener("hashchange", showTab);
  form.addEventListener("submit", deal);
  onPress(byId("new-game"), newGame);
  onPress(byId("show-rules"), showRules);
  for (const button of document.querySelectorAll("[data-close]")) onPress(button, () => button.closest("dialog").close());
  await showTab();
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  notify(error.message);
}
