// A finished game, move by move, with what each move cost.

import { byId, caption, choice, element, update } from "./drawing/elements.js";
import { cardsOut, handsOf, ownSeat, role, taranBoard } from "./drawing/taran-board.js";
import { warBoard, warFooter, warStatus } from "./drawing/war-board.js";
import { costInWords, ratedMove, scoreChart } from "./drawing/worths.js";
import { place, remember } from "./place.js";
import { enable, onChoice, onPress } from "./pressing.js";
import { report, request } from "./server.js";

export let game = null;
let ratings = new Map(); // by the index of the move's frame

export function showGame(opened, { index = 0, seat = 0 } = {}) {
  game = opened;
  ratings = new Map();
  remember({ record: game.record, seat });
  byId("viewer").hidden = false;
  byId("viewer-empty").hidden = true;
  byId("verdicts").hidden = game.family === "war";
  byId("scrub").max = game.frames.length - 1;
  byId("viewer-seat").replaceChildren(...game.names.map((name, each) => new Option(name, each)));
  byId("viewer-seat").value = seat;
  show(index);
  rateMoves();
}

const movesToRate = () => [...game.frames.keys()].filter((index) => game.frames[index].isForced === false);

// One at a time, the move in view first.
async function rateMoves() {
  const own = ratings;
  const record = new Blob([game.record]);
  byId("rate-again").hidden = true;
  try {
    while (ratings === own) {
      const left = movesToRate().filter((index) => !own.has(index));
      if (!left.length) break;
      const index = left.includes(place.index) ? place.index : left[0];
      own.set(index, await request(`rate/${index + 1}`, record));
      if (ratings === own) show(place.index);
    }
  } catch (error) {
    report(error);
    byId("rate-again").hidden = ratings !== own;
  }
}

function show(index) {
  const frame = game.frames[index];
  if (!frame) return;
  remember({ index });
  byId("scrub").value = index;
  enable(byId("back"), index > 0);
  enable(byId("forward"), index < game.frames.length - 1);
  const toRate = movesToRate().length;
  byId("rating").hidden = ratings.size === toRate;
  byId("rating").value = ratings.size / (toRate || 1);
  if (game.family === "war") showWar(frame);
  else showTaran(frame, ratings.get(index));
}

function showWar(frame) {
  const counts = game.counts.slice(0, frame.round + !frame.atWar);
  update(byId("viewer-board"), warBoard(frame, game));
  update(byId("viewer-own"), []);
  update(byId("viewer-notes"), warFooter(frame, game.names, counts));
  byId("viewer-status").textContent = warStatus(frame, game.names);
  byId("viewer-status").classList.remove("marked");
}

function showTaran(frame, rating) {
  const hands = handsOf(frame);
  for (const slot of frame.played?.slots ?? []) hands[frame.mover][slot].classList.add("picked");
  update(byId("viewer-board"), taranBoard(frame, game, hands));
  update(byId("viewer-own"), ownSeat(frame, game, hands));
  const worths = element("div", "advice", ...(rating ? ratedMove(rating) : []));
  update(byId("viewer-notes"), [worths, element("div", "out", ...cardsOut(frame))]);
  byId("viewer-status").textContent = frame.end ?? moveInWords(frame, rating);
  byId("viewer-status").classList.toggle("marked", Boolean(rating?.cost));
  showVerdicts();
}

function moveInWords(frame, rating) {
  const move = `${game.names[frame.mover]} chose to ${role(frame)} with ${frame.played.worth}.`;
  if (frame.isForced) return `${game.names[frame.mover]} laid the last cards: ${frame.played.worth}.`;
  if (!rating) return move;
  if (rating.cost) return `${move} It ${costInWords(rating)}.`;
  return `${move} ${rating.exact ? "No play was better." : "No clear cost."}`;
}

// The chosen seat's marked moves, and its chart.
function showVerdicts() {
  const own = movesToRate().filter((index) => game.frames[index].mover === place.seat);
  if (ratings.size < movesToRate().length) {
    update(byId("marks"), [caption(`Rating the moves: ${ratings.size} of ${movesToRate().length}…`)]);
    update(byId("chart"), []);
    return;
  }
  const moves = own.map((index) => ({ index, trick: game.frames[index].trick, rating: ratings.get(index) }));
  const marks = moves
    .filter(({ rating }) => rating.cost)
    .map(({ index, trick, rating }) => choice(index, "marked", `Trick ${trick} ${costInWords(rating)}`));
  update(byId("marks"), marks.length ? marks : [caption("No move had a clear cost.")]);
  update(byId("chart"), scoreChart(moves, game, place.seat));
}

function step(by) {
  show(place.index + by);
  if (game.frames[place.index].end) byId("chart").scrollIntoView({ block: "nearest" });
}

byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
byId("scrub").addEventListener("input", ({ target }) => step(Number(target.value) - place.index));
byId("viewer-seat").addEventListener("change", ({ target }) => {
  remember({ seat: Number(target.value) });
  showVerdicts();
});
onChoice(byId("marks"), show);
onPress(byId("rate-again"), rateMoves);
document.addEventListener("keydown", ({ key, target }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const isInView = game && !byId("records").hidden && !document.querySelector("dialog[open]");
  if (by && isInView && !target.matches("input, select")) step(by);
});
