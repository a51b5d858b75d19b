// Record files: opening one, listing its games, and downloading the person's own.

import { byId, choice, element, plural, update } from "./drawing/elements.js";
import { keepFile, keptFile, place, remember } from "./place.js";
import { enable, onChoice, onPress } from "./pressing.js";
import { notify, report, request } from "./server.js";
import { showGame } from "./viewer.js";

const PAGE = 50; // games in the list at once
const MAX_BYTES = 8 * 2 ** 20;
let file = null; // { name, content, listing }
let listedFrom = 0;
let wanted = null; // the number asked for last, which may still be on its way
let latest = null; // an answer to any earlier wish is not shown

const ask = (path, { name, content }) => request(`${path}?name=${encodeURIComponent(name)}`, content);

export function showOwnGame(game) {
  latest = file = null;
  remember({ file: null });
  showGame(game);
  drawChoice();
  location.hash = "records";
}

export async function restorePlace() {
  if (!place.record) return;
  const own = (latest = {});
  const game = await request("record/1", new Blob([place.record]));
  const content = place.file && (await keptFile(place.file.id));
  if (latest !== own) return;
  showGame(game, { ...place });
  if (content) await list({ name: place.file.name, content });
}

async function openFile(chosen) {
  const own = (latest = {});
  // A copy, since the browser refuses a file that has changed. One byte over the limit is enough to be refused.
  const content = new Blob([await chosen.slice(0, MAX_BYTES + 1).arrayBuffer()]);
  const opened = { name: chosen.name, content };
  const game = await ask("record/1", opened);
  if (latest !== own) return;
  const id = crypto.randomUUID();
  notify("");
  remember({ file: { name: chosen.name, id }, number: 1, loser: "" });
  showGame(game);
  await Promise.all([keepFile(id, content), list(opened)]);
}

async function list(opened) {
  file = opened;
  wanted = place.number;
  drawChoice();
  opened.listing = await ask("records", opened);
  if (file !== opened) return;
  const { agents, fault } = opened.listing;
  const filters = agents.map(([name, short]) => new Option(`Losses of ${short}`, name));
  byId("loser").replaceChildren(new Option("All games", ""), ...filters);
  byId("loser").value = place.loser;
  if (fault) notify(fault);
  drawChoice();
}

async function openGame(number) {
  const own = (latest = {});
  wanted = number;
  byId("game-list").close();
  const game = await ask(`record/${number}`, file);
  if (latest !== own) return;
  notify("");
  remember({ number });
  showGame(game, { seat: Math.max(0, JSON.parse(game.record).players.indexOf(place.loser)) });
  drawChoice();
}

const resultOf = (number) => file.listing.results[file.listing.games[number - 1]];

function filtered() {
  const numbers = file.listing.games.map((_, index) => index + 1);
  return place.loser ? numbers.filter((number) => resultOf(number)?.losers.includes(place.loser)) : numbers;
}

const earlier = () => filtered().findLast((number) => number < wanted);
const later = () => filtered().find((number) => number > wanted);

function drawChoice() {
  byId("record-choice").hidden = !file;
  if (!file) return;
  const { listing } = file;
  const total = listing ? listing.games.length.toLocaleString("en") : "…";
  byId("show-list").textContent = `${place.number.toLocaleString("en")} of ${total}`;
  enable(byId("show-list"), Boolean(listing));
  enable(byId("earlier-game"), Boolean(listing && earlier()));
  enable(byId("later-game"), Boolean(listing && later()));
}

function listRow(number) {
  const { players, outcome } = resultOf(number) ?? { players: "", outcome: "damaged" };
  const row = choice(number, "game", element("b", "", String(number)), element("span", "", players), element("span", "", outcome));
  if (number === place.number) row.setAttribute("aria-current", "true");
  return row;
}

function drawList(from) {
  const numbers = filtered();
  listedFrom = from;
  byId("record-name").textContent = file.name;
  byId("record-number").max = file.listing.games.length;
  byId("list-count").textContent = plural(numbers.length, "game");
  update(byId("games"), numbers.slice(from, from + PAGE).map(listRow));
  byId("games").scrollTop = 0;
  enable(byId("earlier-page"), from > 0);
  enable(byId("later-page"), from + PAGE < numbers.length);
}

function showList() {
  const position = Math.max(0, filtered().indexOf(place.number));
  drawList(position - (position % PAGE));
  byId("game-list").showModal();
}

async function download() {
  const link = element("a", "");
  link.download = "my-games.jsonl";
  link.href = URL.createObjectURL(await request("games"));
  link.click();
  notify((await request("table")).notices.join(" "));
}

// Every click counts, so that one can page quickly.
function onEachClick(id, act) {
  byId(id).addEventListener("click", () => {
    if (byId(id).getAttribute("aria-disabled") !== "true") act();
  });
}

function go(number) {
  if (number) openGame(number).catch(report);
}

byId("record-file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await openFile(target.files[0]).catch(report);
  target.value = "";
});
byId("loser").addEventListener("change", ({ target }) => {
  remember({ loser: target.value });
  drawList(0);
  drawChoice();
});
byId("go-to").addEventListener("submit", (event) => {
  event.preventDefault();
  go(Number(byId("record-number").value));
});
onEachClick("earlier-game", () => go(earlier()));
onEachClick("later-game", () => go(later()));
onEachClick("earlier-page", () => drawList(listedFrom - PAGE));
onEachClick("later-page", () => drawList(listedFrom + PAGE));
onChoice(byId("games"), go);
onPress(byId("show-list"), showList);
onPress(byId("download"), () => download().catch(report));
