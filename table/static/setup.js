// The form for a new game of Taran.

import { byId, element } from "./drawing/elements.js";
import { Refusal, notify, request } from "./server.js";
import { auto, seat } from "./taran.js";

const dialog = byId("setup");
const form = dialog.querySelector("form");
const fields = form.elements;
let worded = []; // the rules that are chosen in words
let wanted = []; // the agent last chosen for each seat; null is the person
let offering = Promise.resolve();
let attempt = null;

const isGroup = () => fields.game.value === "group";
const seatCount = () => (isGroup() ? Number(fields.players.value) : 2);
const seatFields = () => [...byId("seats").querySelectorAll("select")];

function say(text) {
  byId("setup-message").textContent = text;
}

function sayRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
  say(error.message);
}

export function openSetup({ choices, usual }) {
  auto.stop();
  const { rules, players } = seat.view?.next ?? usual;
  worded = Object.keys(choices);
  for (const key of worded) {
    const options = Object.entries(choices[key]).map(([value, words]) => new Option(words, value));
    fields[key].replaceChildren(...options);
  }
  for (const key of [...worded, "ranks", "suits"]) fields[key].value = rules[key];
  fields.game.value = rules.face === "down" ? "blind" : "taran";
  if (rules.players) fields.game.value = "group";
  fields.players.value = rules.players ?? 3;
  fields.partners.checked = Boolean(rules.partners);
  wanted = [...players];
  byId("seats").replaceChildren();
  refresh();
  dialog.showModal();
}

function chosenGame() {
  const rules = { ranks: Number(fields.ranks.value), suits: Number(fields.suits.value) };
  for (const key of worded) rules[key] = fields[key].value;
  if (isGroup()) {
    rules.players = seatCount();
    rules.partners = fields.partners.checked && !fields.partners.disabled;
  }
  return { game: fields.game.value, rules };
}

function refresh() {
  byId("group-fields").hidden = !isGroup();
  fields.partners.disabled = seatCount() % 2 === 1;
  offering = offering.then(offerAgents).catch(sayRefusal);
}

// Which agents can play depends on the rules.
async function offerAgents() {
  const { agents } = await request("agents", chosenGame());
  const seats = byId("seats");
  while (seats.children.length > seatCount()) seats.lastChild.remove();
  while (seats.children.length < seatCount()) {
    seats.append(element("label", "", `Seat ${seats.children.length + 1}`, element("select", "")));
  }
  seatFields().forEach((field, index) => {
    const offered = index ? agents : [["", "Me"], ...agents];
    const names = offered.map(([name]) => name);
    if (String(names) !== String([...field.options].map(({ value }) => value))) {
      field.replaceChildren(...offered.map(([name, short]) => new Option(short, name)));
    }
    const choice = index ? (wanted[index] ?? wanted[1]) : (wanted[0] ?? "");
    field.value = names.includes(choice) ? choice : agents[0][0];
  });
  if (!attempt) say("");
}

function onChange({ target }) {
  const index = seatFields().indexOf(target);
  if (index >= 0) {
    wanted[index] = target.value || null;
    return;
  }
  const hasOtherSeats = target === fields.players || (target === fields.game && seatCount() !== seatFields().length);
  if (hasOtherSeats) {
    fields.ranks.value = 9;
    fields.suits.value = 2 * seatCount();
  }
  refresh();
}

// Getting a game ready may take a while, and changes nothing. So Cancel works until the deal itself, which is quick.
async function deal(event) {
  event.preventDefault();
  if (attempt || !seat.mayGiveUp()) return;
  const own = (attempt = {});
  try {
    await offering;
    const settings = { ...chosenGame(), players: seatFields().map(({ value }) => value || null) };
    say("Getting the game ready. The first of its kind can take half a minute…");
    await request("prepare", settings);
    if (attempt !== own || !dialog.open) return;
    dialog.close();
    notify("");
    await seat.deal(settings);
  } catch (error) {
    if (attempt === own) sayRefusal(error);
  } finally {
    if (attempt === own) attempt = null;
  }
}

form.addEventListener("change", onChange);
form.addEventListener("submit", deal);
dialog.addEventListener("close", () => (attempt = null));
