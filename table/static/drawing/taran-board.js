// A frame of Taran. `game` gives the names and the rules, and `hands` are each seat's cards as elements.

import { caption, card, cards, chip, element, gaps, plural } from "./elements.js";

export const handsOf = (frame) => frame.hands.map((hand) => hand.map((face) => card(face)));
export const role = (frame) => (frame.table ? "defend" : "attack");
export const cardsOut = (frame) => [caption(`Cards out: ${frame.out.length}`), cards(frame.out, "tiny")];

// All but seat 0's hand, which stays in view below it.
export function taranBoard(frame, game, hands) {
  const { names } = game;
  if (names.length > 2) return [facts(frame, game), groupRows(frame, names, hands), why(frame, names)];
  return [
    who(frame, names, 1),
    element("div", "cards hand other", ...hands[1]),
    facts(frame, game),
    element("div", "middle", attackPanel(frame, names), lastTrickPanel(frame, names)),
  ];
}

export function ownSeat(frame, game, hands) {
  return [element("div", "cards hand own", ...hands[0]), who(frame, game.names, 0)];
}

function facts(frame, game) {
  const { trump, sideTricks } = frame;
  return element(
    "div",
    "facts",
    chip(`Trump ${trump.sign}`, "trump"),
    chip(`Stock ${frame.stock}`),
    chip(frame.end ? "Game over" : `Trick ${frame.trick} of ${frame.of}`),
    sideTricks && chip(`Side A ${sideTricks[0]}, side B ${sideTricks[1]}`),
    ...game.unusual.map((rule) => chip(rule, "unusual")),
  );
}

const isToMove = (frame, seat) => !frame.end && frame.mover === seat;

function who(frame, names, seat) {
  const hasReserve = Boolean(frame.table?.plays[seat]) && frame.hands[seat].length > 0;
  return element(
    "div",
    isToMove(frame, seat) ? "who to-move" : "who",
    element("b", "", names[seat]),
    chip(plural(frame.tricks[seat], "trick")),
    hasReserve && element("span", "caption", "holds a reserve"),
  );
}

function attackPanel({ table, mover, end, tricks }, names) {
  if (end) {
    const scores = [1, 0].map((seat) => element("b", "final", `${names[seat]}: ${tricks[seat]}`));
    return element("div", "panel", caption("Final score"), ...scores);
  }
  if (!table) return element("div", "panel", caption(`${names[mover]} to attack`), gaps("medium"));
  const attack = table.plays[table.attacker];
  const heading = caption(`${names[table.attacker]} attacked`);
  return element("div", "panel", heading, cards(attack.cards, "medium attack"), element("b", "", attack.worth));
}

const lastPlay = (last, seat) => cards(last.plays[seat].cards, last.winner === seat ? "tiny won" : "tiny lost");

function why({ last }, names) {
  return element("div", "why", last && `${names[last.winner]} took it: ${last.why}.`);
}

function lastTrickPanel(frame, names) {
  const { last } = frame;
  if (!last) return element("div", "panel", caption("No trick yet"));
  const plays = [1, 0].flatMap((seat) => [element("span", "caption", names[seat]), lastPlay(last, seat)]);
  return element("div", "panel", caption("Last trick"), element("div", "plays", ...plays), why(frame, names));
}

// A row for each seat, in the order of play, with seat 0 last.
function groupRows(frame, names, hands) {
  const areShown = frame.hands[1].some(Boolean);
  const headings = ["", ...(areShown ? ["Hand"] : []), "This trick", "Last trick"].map(caption);
  const seats = names.map((_, turn) => (turn + 1) % names.length);
  const cells = seats.flatMap((seat) => {
    const hand = element("span", "cards tiny held", ...(seat ? hands[seat] : []));
    const last = frame.last ? lastPlay(frame.last, seat) : gaps("tiny");
    return [groupSeat(frame, names, seat), ...(areShown ? [hand] : []), playOnTable(frame, seat), last];
  });
  return element("div", areShown ? "group with-hands" : "group", ...headings, ...cells);
}

function groupSeat(frame, names, seat) {
  const side = frame.sideTricks && (seat % 2 ? "B" : "A");
  const worth = frame.table?.plays[seat]?.worth;
  const notes = [side, plural(frame.tricks[seat], "trick"), worth].filter(Boolean);
  const classes = isToMove(frame, seat) ? "seat to-move" : "seat";
  return element("div", classes, element("b", "", names[seat]), caption(notes.join(" · ")));
}

function playOnTable({ table }, seat) {
  const play = table?.plays[seat];
  if (!play) return gaps("tiny");
  return cards(play.cards, table.leader === seat ? "tiny laid won" : "tiny laid");
}
