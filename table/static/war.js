// A game of War against Emma.

import { byId, enable, warBoard, warFooter, warStatus } from "./drawing.js";
import { AutoPlay, Seat } from "./server.js";

export const seat = new Seat("war", draw);
export const auto = new AutoPlay(seat, byId("war-auto"), () => Number(byId("war-pace").value));
const DOUBLE_CLICK_MS = 250;
let lastClick = -Infinity;

// Flipping is fast clicking, so every click counts, but for the quick second half of a double click.
function flip(event) {
  const doubled = event.detail === 2 && event.timeStamp - lastClick < DOUBLE_CLICK_MS;
  lastClick = event.timeStamp;
  auto.stop();
  if (!doubled && !seat.view.frame.end) seat.move();
}

function draw({ frame, names, counts }) {
  const deck = () => byId("war-board").querySelector("button.deck");
  const hadFocus = document.activeElement === deck();
  byId("war-board").replaceChildren(...warBoard(frame, names, "button"));
  deck().addEventListener("click", flip);
  if (hadFocus) deck().focus();
  byId("war-status").textContent = warStatus(frame, names);
  byId("war-footer").replaceChildren(...warFooter(frame, names, counts));
  byId("flip").textContent = frame.atWar ? "fight!" : "Flip";
  enable(byId("flip"), !frame.end);
  byId("war-auto").disabled = Boolean(frame.end);
}

byId("flip").addEventListener("click", flip);
