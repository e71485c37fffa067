// The form that describes a request for takes.

import { Floor, pathLength } from "./floor.js";

const $ = (id) => document.getElementById(id);
const rows = () => [...$("parts").children];

export const shortName = (model) => model.replace(/^models\//, "");

export class Settings {
  source = null;  // The take that is being varied.
  #floorChange = null;

  // `onChange` is called when a control other than a prompt has a new value.
  constructor(onChange) {
    const changed = () => { this.#refresh(); onChange(); };
    this.floor = new Floor(() => {
      this.#refresh();
      clearTimeout(this.#floorChange);
      this.#floorChange = setTimeout(onChange, 700);  // The next point may be on its way.
    });
    $("settings").onchange = (event) => event.target.matches(".prompt") || changed();
    $("chain").onclick = () => {
      if (rows().length < Number($("parts").dataset.most)) this.#addPart({ prompt: "", seconds: 3 }).focus();
    };
    $("parts").onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing || !event.target.matches(".prompt")) return;
      event.preventDefault();
      $("settings").requestSubmit();
    };
    $("parts").onclick = (event) => {
      if (!event.target.matches("button")) return;
      event.target.closest("li").remove();
      $("chain").focus();
      changed();
    };
    $("unlike").onclick = () => {
      this.source = null;
      $("generate").focus();
      changed();
    };
    this.#addPart({ prompt: $("parts").dataset.first, seconds: 4 });
  }

  // Lists the server's models, and keeps the choices that are still among them.
  offer({ models, default: usual }) {
    for (const [select, names, otherwise] of [[$("model"), models, usual], [$("other"), ["", ...models], ""]]) {
      if (String([...select.options].map((option) => option.value)) === String(names)) continue;
      const chosen = select.value;
      select.replaceChildren(...names.map((name) => new Option(shortName(name) || "nothing", name)));
      select.value = names.includes(chosen) ? chosen : otherwise;
    }
    this.#refresh();
  }

  read() {
    return {
      parts: rows().map((row) => ({
        prompt: row.querySelector(".prompt").value,
        seconds: row.querySelector(".seconds").valueAsNumber,
      })),
      models: [$("model").value, $("other").value].filter(Boolean),
      seed: $("seed").valueAsNumber,
      loop: $("loop").checked,
      in_place: $("in-place").checked,
      path: this.floor.path,
      like: this.source?.id ?? null,
      strength: $("strength").valueAsNumber,
    };
  }

  write(request, source) {
    $("parts").replaceChildren();
    request.parts.forEach((part) => this.#addPart(part));
    $("model").value = request.models[0];
    $("other").value = request.models[1] ?? "";
    $("seed").value = request.seed;
    $("loop").checked = request.loop;
    $("in-place").checked = request.in_place;
    $("strength").value = request.strength;
    this.floor.path = request.path;
    this.source = source;
    this.#refresh();
  }

  // Returns the new part's prompt field.
  #addPart({ prompt, seconds }) {
    const row = $("part").content.firstElementChild.cloneNode(true);
    row.querySelector(".prompt").value = prompt;
    row.querySelector(".seconds").value = seconds;
    $("parts").append(row);
    this.#refresh();
    return row.querySelector(".prompt");
  }

  // Brings the labels and summaries up to date.
  #refresh() {
    const { parts, models, path } = this.read(), scene = this.source?.scene;
    rows().forEach((row, index) => {
      const [prompt, seconds, remove] = row.children, number = parts.length > 1 ? ` ${index + 1}` : "";
      Object.assign(prompt, { ariaLabel: `Prompt${number}`, placeholder: index ? "What it does next" : "a person waves" });
      Object.assign(seconds, { ariaLabel: `Seconds${number}`, disabled: Boolean(scene) });  // A variation has its source's length.
      remove.ariaLabel = `Remove prompt${number}`;
    });
    $("chain").ariaDisabled = parts.length >= Number($("parts").dataset.most);
    $("models-summary").textContent = models.map(shortName).join(" | ");
    const seconds = scene ? scene.frames.length / scene.fps : parts.reduce((sum, part) => sum + part.seconds, 0);
    const pace = path && seconds > 0 ? `, at ${(pathLength(path) / seconds).toFixed(1)} m/s` : "";
    $("path-summary").textContent = path ? `${pathLength(path).toFixed(1)} m${pace}` : "none";
    $("like").hidden = !scene;
    $("like-name").textContent = scene ? `Like seed ${this.source.seed}` : "";
  }
}
