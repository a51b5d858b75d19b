// Presses of buttons.

// Unlike `disabled`, this keeps the keyboard's focus on the button.
export function enable(button, enabled) {
  button.setAttribute("aria-disabled", String(!enabled));
}

// The second half of a double click does nothing, even if another button has come under the pointer.
export function onPress(button, act) {
  button.addEventListener("click", (event) => {
    if (event.detail < 2 && button.getAttribute("aria-disabled") !== "true") act();
  });
}

// For the buttons with a value within `parent`, which come and go.
export function onChoice(parent, act) {
  parent.addEventListener("click", ({ target }) => {
    const button = target.closest("button[value]");
    if (button) act(Number(button.value));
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
