// Turns the server's frames into elements. Text goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

// Unlike `disabled`, this keeps the keyboard's focus on the button.
export function enable(button, enabled) {
  button.setAttribute("aria-disabled", String(!enabled));
}

export function onPress(button, act) {
  button.addEventListener("click", (event) => {
    if (event.detail < 2 && button.getAttribute("aria-disabled") !== "true") act();
  });
}

const DOUBLE_CLICK_MS = 250;
let lastClick = -Infinity;

// For what is clicked again and again: every click counts, but for the quick second half of a double click.
export function isDoubled(event) {
  const doubled = event.detail === 2 && event.timeStamp - lastClick < DOUBLE_CLICK_MS;
  lastClick = event.timeStamp;
  return doubled;
}

export function card(face, tag = "span") {
  const parts = face ? [element("span", "", face.rank), element("span", "", face.sign)] : [];
  const made = element(tag, face ? `card suit-${face.suit % 8}${face.trump ? " trump" : ""}` : "card back", ...parts);
  made.setAttribute("aria-label", face ? `${face.rank} ${face.sign}${face.trump ? ", trump" : ""}` : "face down");
  if (tag === "span") made.setAttribute("role", "img");
  return made;
}

export const cards = (faces, classes = "") => element("span", `cards ${classes}`, ...faces.map((face) => card(face)));
export const caption = (text) => element("div", "caption", text);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function who(frame, names, seat) {
  const moving = !frame.end && frame.mover === seat;
  const reserve = frame.attack && !moving ? element("span", "caption", "holds a reserve") : null;
  const tricks = element("span", "chip", plural(frame.tricks[seat], "trick"));
  return element("div", `who${moving ? " to-move" : ""}`, element("b", "", names[seat]), tricks, reserve);
}

function attackPanel({ attack, mover, end, tricks }, names) {
  const score = (seat) => element("b", "final", `${names[seat]}: ${tricks[seat]}`);
  if (end) return element("div", "panel", caption("Final score"), score(1), score(0));
  const gaps = element("span", "cards medium", ...[1, 2, 3].map(() => element("span", "card gap")));
  const parts = attack
    ? [caption(`${names[1 - mover]} attacked`), cards(attack.cards, "medium attack"), element("b", "", attack.worth)]
    : [caption(`${names[mover]} to attack`), gaps];
  return element("div", "panel", ...parts);
}

function lastTrickPanel({ last }, names) {
  if (!last) return element("div", "panel", caption("No trick yet"));
  const play = (seat) => cards(last.plays[seat].cards, `tiny${last.winner === seat ? "" : " lost"}`);
  const plays = [1, 0].flatMap((seat) => [element("span", "caption", names[seat]), play(seat)]);
  const why = element("div", "why", `${names[last.winner]} took it: ${last.why}.`);
  return element("div", "panel", caption(`Last trick: ${names[last.attacker]} attacked`), element("div", "plays", ...plays), why);
}

// `hands` are the elements for the cards of seats 0 and 1.
export function taranBoard(frame, names, hands) {
  const facts = element(
    "div",
    "facts",
    element("span", `chip trump suit-${frame.trump.suit % 8}`, `Trump ${frame.trump.sign}`),
    element("span", "chip", `Stock ${frame.stock}`),
    element("span", "chip", frame.end ? "Game over" : `Trick ${frame.trick} of ${frame.of}`),
    ...frame.unusual.map((rule) => element("span", "chip unusual", rule)),
  );
  return [
    who(frame, names, 1),
    element("div", "cards hand other", ...hands[1]),
    facts,
    element("div", "middle", attackPanel(frame, names), lastTrickPanel(frame, names)),
    element("div", "cards hand own", ...hands[0]),
    who(frame, names, 0),
  ];
}

export const cardsOut = (frame) => [caption(`Cards out: ${frame.out.length}`), cards(frame.out, "tiny")];

export function option(play, tag = "div") {
  return element(tag, "option", cards(play.cards, "tiny"), element("b", "", `${Math.round(100 * play.probability)}%`));
}

function warSeat(frame, names, seat, ownDeckTag) {
  const heap = (count, label, tag) => {
    const top = element(tag, `card ${count ? "back" : "gap"} ${label.replace(" ", "-")}`, String(count));
    top.setAttribute("aria-label", `${names[seat]}: ${label}, ${plural(count, "card")}`);
    return element("div", "heap", top, caption(label));
  };
  const heaps = [heap(frame.decks[seat], "deck", seat ? "span" : ownDeckTag), heap(frame.piles[seat], "side pile", "span")];
  return element("div", "war-seat medium", element("b", "", names[seat]), ...heaps);
}

export function warBoard(frame, names, ownDeckTag = "span") {
  const battle = element("div", "battle", cards(frame.table[1]), cards(frame.table[0]));
  return [warSeat(frame, names, 1), battle, warSeat(frame, names, 0, ownDeckTag)];
}

export function warStatus(frame, names) {
  if (frame.end) return frame.end;
  if (frame.atWar) return "War! Three cards face down, then one face up.";
  return frame.taker === null ? "The cards are dealt." : `${names[frame.taker]} took ${frame.taken} cards.`;
}

export function warFooter(frame, names, counts) {
  const shape = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const [width, even] = [Math.max(counts.length - 1, 20), counts[0]];
  const label = `${names[0]}: cards held after each round, from 0 to ${2 * even}`;
  const box = `0 -2 ${width} ${2 * even + 4}`;
  const chart = shape("svg", { class: "chart", viewBox: box, preserveAspectRatio: "none", role: "img", "aria-label": label });
  const points = counts.map((count, round) => `${round},${2 * even - count}`).join(" ");
  chart.append(shape("line", { x2: width, y1: even, y2: even }), shape("polyline", { points }));
  return [caption(label), chart, element("p", "tally", `Round ${frame.round} · ${plural(frame.wars, "war")}`)];
}
