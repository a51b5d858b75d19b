// The worth of plays: in a hint, in a reviewed move, and through a game.

import { caption, cards, choice, element, shape } from "./elements.js";

const figure = (score) => score.toFixed(2);
const signed = (change) => (change < -0.005 ? "−" : "+") + figure(Math.abs(change));
export const costInWords = ({ cost, threwWin }) => {
  if (threwWin) return "threw away a sure win";
  return cost < 0.005 ? "cost under 0.01" : `cost ${figure(cost)}`;
};

function scale({ exact, judge }) {
  const basis = exact ? "exact" : `estimated with ${judge} playing on`;
  return caption(`Expected score, from 0 for a loss to 1 for a win; ${basis}.`);
}

function playParts(play) {
  const words = element("span", "words", element("span", "", play.worth), play.effect && caption(play.effect));
  const margin = play.margin > 0 && caption(`±${figure(Math.max(play.margin, 0.01))}`);
  return [cards(play.cards, "tiny"), words, element("span", "score", element("b", "", figure(play.score)), margin)];
}

const playRow = (play) => element("div", "option", ...playParts(play));

export function hintList(hint) {
  const buttons = hint.plays.map((play) => choice(play.action, "option", ...playParts(play)));
  return [scale(hint), element("div", "options", ...buttons)];
}

export function ratedMove(rating) {
  const parts = [scale(rating), element("b", "", "Played"), playRow(rating.played)];
  if (rating.better) parts.push(element("b", "marked", "Better"), playRow(rating.better));
  if (rating.plays.length) {
    parts.push(element("b", "", "The other plays"), element("div", "options", ...rating.plays.map(playRow)));
  }
  return parts;
}

// `moves` are one seat's rated moves, as { trick, rating }. Between them, the cards and the others change its score.
export function scoreChart(moves, game, seat) {
  const lastTrick = game.frames.at(-1).trick;
  const x = (trick) => 26 + (264 * trick) / lastTrick;
  const y = (score) => 8 + 80 * (1 - score);
  const line = (classes, from, to) => shape("line", { class: classes, x1: from[0], y1: from[1], x2: to[0], y2: to[1] });
  const label = (text, left, top) => shape("text", { x: left, y: top }, text);

  const parts = [0, 0.5, 1].flatMap((score) => [
    line("level", [x(0), y(score)], [x(lastTrick), y(score)]),
    label(String(score), 11, y(score) + 4),
  ]);
  parts.push(label("deal", x(0), 104), label("end", x(lastTrick) - 2, 104));
  let point = [x(0), y(game.par)];
  for (const { trick, rating } of moves) {
    const before = [x(trick), y(rating.played.score + rating.cost)];
    const after = [x(trick), y(rating.played.score)];
    parts.push(line("luck", point, before), label(String(trick), x(trick), 104));
    if (rating.cost) parts.push(line("cost", before, after));
    point = after;
  }
  parts.push(line("luck", point, [x(lastTrick), y(game.scores[seat])]));

  const lost = moves.reduce((sum, { rating }) => sum + rating.cost, 0);
  const luck = game.scores[seat] - game.par + lost;
  const title = `Expected score by trick: from ${figure(game.par)} to ${figure(game.scores[seat])}`;
  return [
    caption(title),
    shape("svg", { class: "score-chart", viewBox: "0 0 300 110", role: "img", "aria-label": title }, ...parts),
    element("div", "key luck", `The cards and the others: ${signed(luck)}`),
    element("div", "key marked", `Marked moves: ${lost ? signed(-lost) : "none"}`),
  ];
}
