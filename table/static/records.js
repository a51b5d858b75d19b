// A finished game, move by move: the last one played, or one from a record.

import { byId, caption, card, cardsOut, element, enable, option, taranBoard, warBoard, warFooter, warStatus } from "./drawing.js";
import { Seat, notify, request } from "./server.js";

const seat = new Seat("records", null);
let game = null;
let file = null;

export function showReview(reviewed, fromFile = false) {
  game = reviewed;
  byId("record-choice").hidden = !fromFile;
  byId("viewer").hidden = false;
  byId("viewer-empty").hidden = true;
  byId("scrub").max = game.frames.length - 1;
  location.hash = "records";
  show(0);
}

function show(index) {
  const frame = game.frames[index];
  if (!frame) return;
  byId("scrub").value = index;
  enable(byId("back"), index > 0);
  enable(byId("forward"), index < game.frames.length - 1);
  const [board, status, notes] = game.family === "war" ? warParts(frame) : taranParts(frame);
  byId("viewer-board").replaceChildren(...board);
  byId("viewer-status").textContent = status;
  byId("viewer-notes").classList.toggle("aside", game.family !== "war");
  byId("viewer-notes").replaceChildren(...notes);
}

function warParts(frame) {
  const { names, counts } = game;
  return [warBoard(frame, names), warStatus(frame, names), warFooter(frame, names, counts.slice(0, frame.round + !frame.atWar))];
}

function taranParts(frame) {
  const { names, adviser } = game;
  const hands = frame.hands.map((hand) => hand.map((face) => card(face)));
  const notes = [partings(), element("div", "out", ...cardsOut(frame))];
  if (!frame.played) return [taranBoard(frame, names, hands), frame.end, notes];
  for (const slot of frame.played.slots) hands[frame.mover][slot].classList.add("picked");
  const compared = frame.parted ? `This parts from ${adviser}, which would play` : `This agrees with ${adviser}`;
  const verdict = caption(frame.byAdviser ? "It chose among" : compared);
  verdict.classList.toggle("parted", frame.parted && !frame.byAdviser);
  const advice = element("div", "advice", verdict, ...frame.advice.map((play) => option(play)));
  const status = `${names[frame.mover]} chose to ${frame.attack ? "defend" : "attack"} with the marked cards: ${frame.played.worth}.`;
  return [taranBoard(frame, names, hands), status, [advice, ...notes]];
}

function partings() {
  const buttons = game.frames.flatMap((frame, index) => {
    if (!frame.parted || frame.mover !== 0) return [];
    const button = element("button", "", `Trick ${frame.trick}`);
    button.addEventListener("click", () => {
      show(index);
      byId("forward").focus();
    });
    return [button];
  });
  const text = `${game.names[0]} ${buttons.length ? "parted" : "never parted"} from ${game.adviser}`;
  return element("div", "controls partings", caption(text + (buttons.length ? " in" : ".")), ...buttons);
}

function openFile({ target }) {
  const [chosen] = target.files;
  if (!chosen) return;
  seat.attempt(async () => {
    notify("Checking the record…");
    const opened = await request("record/1?check", chosen).finally(() => (target.value = ""));
    file = new Blob([await chosen.arrayBuffer()]); // a copy, since the browser refuses a file that has changed
    byId("record-name").textContent = chosen.name;
    byId("record-count").textContent = byId("record-number").max = opened.games;
    byId("record-number").value = 1;
    notify("");
    showReview(opened, true);
  });
}

function openChosenGame({ target }) {
  if (!target.reportValidity()) return;
  seat.attempt(async () => {
    // The number may change again while a game is on its way.
    for (let shown = null; shown !== target.value && target.checkValidity(); ) {
      shown = target.value;
      showReview(await request(`record/${Number(shown)}`, file), true);
    }
  });
}

const step = (by) => show(Number(byId("scrub").value) + by);
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
byId("scrub").addEventListener("input", () => step(0));
byId("record-file").addEventListener("change", openFile);
byId("record-number").addEventListener("change", openChosenGame);
byId("download").addEventListener("click", () =>
  seat.attempt(async () => {
    const link = Object.assign(document.createElement("a"), { download: "my-games.jsonl" });
    link.href = URL.createObjectURL(await request("games"));
    link.click();
    notify((await request("table")).notices.join(" "));
  }),
);
document.addEventListener("keydown", ({ key, target }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && game && !byId("records").hidden && !target.matches("input")) step(by);
});
