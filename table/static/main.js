// Starts the page: its tabs, and the rules.

import { byId, element, update } from "./drawing/elements.js";
import { onPress } from "./pressing.js";
import { restorePlace } from "./records.js";
import { notify, report, request } from "./server.js";
import { openSetup } from "./setup.js";
import * as taran from "./taran.js";
import * as viewer from "./viewer.js";
import * as war from "./war.js";

const GAMES = { taran, war };
const TABS = ["taran", "war", "records"];
let table;

const tab = () => TABS.find((name) => location.hash === `#${name}`) ?? table.first;

function showTab() {
  for (const name of TABS) byId(name).hidden = name !== tab();
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#${tab()}` ? "page" : "false");
  }
  for (const game of Object.values(GAMES)) game.auto.stop();
  byId("new-game").hidden = !GAMES[tab()];
  GAMES[tab()]?.seat.open();
}

function showRules() {
  const game = tab() === "records" ? viewer.game : GAMES[tab()].seat.view;
  const family = game?.family ?? tab();
  byId("taran-rules").hidden = family === "war";
  byId("war-rules").hidden = family === "taran";
  byId("this-game").hidden = !game;
  update(byId("in-force"), (game?.inForce ?? []).map((rule) => element("li", "", rule)));
  byId("rules").showModal();
  byId("rules").querySelector("section:not([hidden]) h2").focus();
}

async function start() {
  table = await request("table");
  for (const [family, game] of Object.entries(GAMES)) game.seat.show(table.games[family]);
  notify(table.notices.join(" "));
  window.addEventListener("hashchange", showTab);
  onPress(byId("new-game"), () => (tab() === "war" ? war.newGame() : openSetup(table)));
  onPress(byId("show-rules"), showRules);
  for (const button of document.querySelectorAll("[data-close]")) {
    onPress(button, () => button.closest("dialog").close());
  }
  showTab();
  await restorePlace();
}

start().catch(report);
