// A game of War against Emma.

import { byId, enable, isDoubled, onPress, warBoard, warFooter, warStatus } from "./drawing.js";
import { AutoPlay, Seat } from "./server.js";

export const seat = new Seat("war", draw);
export const auto = new AutoPlay(seat, byId("war-auto"), () => Number(byId("war-pace").value));

function flip(event) {
  auto.stop();
  if (!isDoubled(event) && !seat.view.frame.end) seat.move();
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
  byId("war-auto").hidden = byId("war-speed").hidden = Boolean(frame.end);
  byId("war-again").hidden = !frame.end;
}

byId("flip").addEventListener("click", flip);
onPress(byId("war-again"), () => seat.start());
