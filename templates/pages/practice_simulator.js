// Flips through steps that were computed and drawn when the site was written.

const MILLISECONDS_A_STEP = 1000;
const [position, play, caption, figures] = ["position", "play", "caption", "figures"].map((id) => document.getElementById(id));
const controls = [...document.querySelectorAll("select")];
const inputs = [...controls, position];
let timer = null;

function show() {
  const choices = controls.map((control) => control.selectedIndex).join();
  const steps = document.querySelector(`template[data-choices="${choices}"]`).content.children;
  position.max = steps.length - 1;
  const [text, pictures] = steps[position.value].cloneNode(true).children;
  caption.replaceChildren(...text.childNodes);
  figures.replaceChildren(...pictures.childNodes);
  if (timer && position.value === position.max) togglePlay();
  sessionStorage.setItem(location.pathname, JSON.stringify(inputs.map((input) => input.value)));
}

function move(by) {
  position.stepUp(by);
  show();
}

function togglePlay() {
  [play.textContent, play.dataset.other] = [play.dataset.other, play.textContent];
  if (timer) {
    clearInterval(timer);
    timer = null;
    return;
  }
  if (position.value === position.max) position.value = 0;
  timer = setInterval(move, MILLISECONDS_A_STEP, 1);
  show();
}

for (const input of inputs) input.addEventListener("input", show);
document.getElementById("back").addEventListener("click", () => move(-1));
document.getElementById("forward").addEventListener("click", () => move(1));
play.addEventListener("click", togglePlay);

// The browser would put the menus back after the figure is drawn. The page turns that off, and does it here first.
JSON.parse(sessionStorage.getItem(location.pathname))?.forEach((value, place) => { inputs[place].value = value; });
show();
