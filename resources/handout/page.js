"use strict";
// Without this script, the page shows every stop's pictures, and answers open with a click.
const dark = matchMedia("screen and (prefers-color-scheme: dark)");

// Gives a stage its scrubber, if it has a stretch of play. A frame is an image that lies over the
// stop's picture and is clear where the two agree.
function scrubberOf(stage) {
  if (!stage.dataset.moments) return null;
  const moments = JSON.parse(stage.dataset.moments);
  const last = moments.length - 1;
  const bar = stage.querySelector(".scrubber");
  const [button, slider, output] = bar.children;
  const layers = [...stage.querySelectorAll(".picture script")].map((data) => {
    const image = Object.assign(new Image(), { className: "frame", alt: "", decoding: "sync" });
    data.after(image);
    return { image, frames: JSON.parse(data.textContent) };
  });
  let timer = null;

  function show(index) {
    slider.value = index;
    output.value = slider.ariaValueText = moments[index];
    stage.classList.toggle("away", index < last);
    for (const { image, frames } of layers) {
      const themed = (dark.matches && frames.dark) || frames.light || frames.dark;
      // A number stands for an earlier frame that is the same.
      const frame = typeof themed[index] === "number" ? themed[themed[index]] : themed[index];
      image.hidden = !frame;
      if (frame) image.src = frame;
    }
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  }

  function play() {
    pause();
    if (slider.valueAsNumber === last) show(0);
    button.textContent = "Pause";
    timer = setInterval(() => {
      show(slider.valueAsNumber + 1);
      if (slider.valueAsNumber === last) pause();
    }, Number(stage.dataset.pace));
  }

  function seek(index) {
    pause();
    show(Math.max(0, Math.min(index, last)));
  }

  const toggle = () => (timer === null ? play() : pause());
  button.addEventListener("click", toggle);
  slider.addEventListener("input", () => seek(slider.valueAsNumber));
  bar.addEventListener("keydown", (event) => {
    const now = slider.valueAsNumber;
    const to = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: last }[event.key];
    if (to !== undefined) seek(to);
    else if (event.key === " " && event.target === slider) toggle();
    else return;
    event.preventDefault();
  });
  dark.addEventListener("change", () => show(slider.valueAsNumber));
  bar.hidden = false;
  show(last);
  return { seek, play };
}

// Holds a stop at the start of its stretch until the student has predicted.
function ask(stop, question, scrubber) {
  const answer = question.querySelector(".answer");
  const choices = [...question.querySelectorAll(".choice")];
  const judged = question.querySelector("[data-correct]");

  function reveal(choice) {
    if (!stop.classList.replace("asking", "answered")) return;
    choice?.classList.add("chosen");
    if (choice && judged) {
      answer.querySelector(".verdict").textContent = choice === judged ? "Right." : "Not quite.";
    }
    answer.open = true;
    scrubber?.play();
  }

  stop.classList.add("asking");
  scrubber?.seek(0);
  for (const choice of choices) choice.addEventListener("click", () => reveal(choice));
  answer.addEventListener("toggle", () => reveal(null));
}

for (const stop of document.querySelectorAll(".stop")) {
  const scrubber = scrubberOf(stop.querySelector(".stage"));
  const question = stop.querySelector(".question");
  if (question) ask(stop, question, scrubber);
}
