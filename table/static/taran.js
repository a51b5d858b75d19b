// A game of Taran, played or watched.

import { byId, caption, card, cardsOut, enable, isDoubled, onPress, option, taranBoard } from "./drawing.js";
import { showReview } from "./records.js";
import { AutoPlay, Seat, request } from "./server.js";

export const seat = new Seat("taran", draw);
export const auto = new AutoPlay(seat, byId("watch-auto"), () => 1200);
let picked = [];

const ownCards = () => [...byId("taran-board").querySelectorAll("button.card")];
const chosen = () => seat.view.choices.find(({ slots }) => String(slots) === String(picked.toSorted()));

function draw({ frame, names, choices, watching }) {
  const own = frame.hands[0].map((face, slot) => {
    const made = card(face, choices.length ? "button" : "span");
    if (choices.length) made.addEventListener("click", () => toggle(slot));
    return made;
  });
  byId("taran-board").replaceChildren(...taranBoard(frame, names, [own, frame.hands[1].map((face) => card(face))]));
  byId("taran-out").replaceChildren(...cardsOut(frame));
  byId("hints").replaceChildren();
  const hadFocus = byId("taran").contains(document.activeElement);
  const [playing, over] = [choices.length > 0, Boolean(frame.end)];
  const shown = { play: playing, hint: playing, keys: playing, step: watching && !over, "watch-auto": watching && !over, review: over, again: over };
  for (const [id, visible] of Object.entries(shown)) byId(id).hidden = !visible;
  if (over && hadFocus) byId("review").focus();
  pick(choices.length === 1 ? choices[0].slots : []);
}

function toggle(slot) {
  const size = seat.view.choices[0].slots.length;
  pick(picked.includes(slot) ? picked.filter((other) => other !== slot) : [...picked, slot].slice(-size));
}

function pick(slots) {
  picked = slots;
  ownCards().forEach((button, slot) => {
    button.classList.toggle("picked", picked.includes(slot));
    button.setAttribute("aria-pressed", String(picked.includes(slot)));
  });
  enable(byId("play"), Boolean(chosen()));
  byId("taran-status").textContent = status(seat.view, chosen());
}

function status({ frame, names, watching }, choice) {
  if (frame.end) return frame.end;
  if (watching) return `${names[frame.mover]} to ${frame.attack ? "defend" : "attack"}.`;
  if (!choice) return `Pick three cards to ${frame.attack ? "defend" : "attack"} with.`;
  const verdict = choice.wins ? "It beats the attack." : "It does not beat the attack.";
  const rest = frame.hands[0].length > choice.slots.length ? "The rest is your reserve." : "These are your last cards.";
  return `Your play: ${choice.worth}. ${frame.attack ? verdict : rest}`;
}

function play() {
  if (chosen()) seat.move(chosen().action);
}

function hint() {
  return seat.attempt(async () => {
    byId("hints").replaceChildren(caption("Thinking…"));
    const { adviser, plays } = await request("hint", { revision: seat.view.revision }).finally(() => byId("hints").replaceChildren());
    const buttons = plays.map((advised) => {
      const button = option(advised, "button");
      button.addEventListener("click", () => {
        pick(advised.slots);
        byId("play").focus();
      });
      return button;
    });
    byId("hints").replaceChildren(caption(`${adviser} would play`), ...buttons);
    byId("hints").scrollIntoView({ block: "nearest" });
    if (chosen()) byId("play").focus({ preventScroll: true });
  });
}

onPress(byId("play"), play);
onPress(byId("hint"), hint);
byId("step").addEventListener("click", (event) => {
  auto.stop();
  if (!isDoubled(event)) seat.move();
});
onPress(byId("review"), () => seat.attempt(async () => showReview(await request("review", { revision: seat.view.revision }))));
onPress(byId("again"), () => seat.start(seat.view.next));

document.addEventListener("keydown", (event) => {
  const elsewhere = byId("taran").hidden || document.querySelector("dialog[open]");
  if (elsewhere || event.ctrlKey || event.metaKey || event.altKey || event.repeat || !seat.view?.choices.length) return;
  const slot = Number(event.key) - 1;
  if (ownCards()[slot]) {
    toggle(slot);
    byId("play").focus();
  } else if (event.key.toLowerCase() === "h") {
    hint();
  } else if (event.key === "Enter" && (event.target === document.body || (chosen() && event.target.matches("button.card")))) {
    event.preventDefault();
    play();
  }
});
